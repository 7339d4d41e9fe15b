// Package testenv hands tests what lies outside the Go code: the built
// command, Hadoop clusters, and other engines that read ORC.
//
// Under a plain "go test", a test that asks for an outside tool is skipped.
// With ORCFAN_TEST=all, which scripts/test sets, the tool is installed or
// started, and the test fails if that cannot be done. ORCFAN_TEST=long also
// turns on the full matrices.
package testenv

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Long reports whether to run every case of a matrix, not one of each kind.
func Long() bool { return os.Getenv("ORCFAN_TEST") == "long" }

// Outside skips the test unless outside tools may be installed and started.
func Outside(t testing.TB) {
	t.Helper()
	if os.Getenv("ORCFAN_TEST") == "" {
		t.Skip("needs outside tools: run scripts/test, or set ORCFAN_TEST=all")
	}
}

// Root returns the top of the checkout.
func Root() string { return root }

// Found before any test can change the working folder.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Shared returns a path in the folder "shared" beside the checkout, which
// holds other projects' test files, and skips the test if it is absent.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(root, "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		t.Skip(err)
	}
	return path
}

// Binary returns the path of the orcfan command, built from the checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	// "go test" caches a result until a file that the test looked at changes.
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		switch filepath.Ext(path) {
		case ".git":
			return fs.SkipDir
		case ".go", ".s", ".mod":
			_, _ = os.Stat(path)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	path := filepath.Join(buildFolder([]byte(root)), "orcfan")
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", path, ".")
	cmd.Dir, cmd.Env = root, append(startEnv, "CGO_ENABLED=0")
	_, err = output(cmd)
	return path, err
})

// startEnv is the environment before any test changed it.
var startEnv = os.Environ()

// buildFolder names a place, kept between runs, for what is built from source.
func buildFolder(source []byte) string {
	return filepath.Join(cache, fmt.Sprintf("%.8x", sha256.Sum256(source)))
}

var cache = func() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "orcfan", "built")
}()

// Output runs cmd and returns its standard output. If it fails, so does the
// test, with the end of what the command printed.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := output(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%.500s: %w\n%s%s", cmd, err, tail(out), tail(stderr.Bytes()))
	}
	return string(out), nil
}

func tail(b []byte) []byte { return b[max(0, len(b)-12000):] }
