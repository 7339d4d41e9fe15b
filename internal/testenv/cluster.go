package testenv

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"
)

// HDFS returns the URL of a new, empty folder under ORCFAN_TEST_HDFS, a
// cluster without Kerberos or HA, and removes it after the test. Without that
// variable it starts a cluster.
func HDFS(t testing.TB) string {
	t.Helper()
	parent := os.Getenv("ORCFAN_TEST_HDFS")
	if parent == "" {
		return StartCluster(t).Folder(t)
	}
	folder, err := url.Parse(parent)
	if err != nil {
		t.Fatal(err)
	}
	folder = folder.JoinPath(uniqueName())
	// Not storage/hdfs, whose own tests need this package.
	client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{folder.Host}, User: hdfsUser(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(client.RemoveAll(folder.Path), client.Close()); err != nil {
			t.Error(err)
		}
	})
	if err := client.Mkdir(folder.Path, 0o755); err != nil {
		t.Fatal(err)
	}
	return folder.String()
}

func hdfsUser(t testing.TB) string {
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	return cmp.Or(os.Getenv("HADOOP_USER_NAME"), me.Username)
}

func uniqueName() string { return "t" + strings.ToLower(rand.Text()[:12]) }

// A Cluster is a Hadoop cluster that one test has to itself.
type Cluster struct {
	// URL is a folder that anyone can write to.
	URL string
	// Dir holds the state: conf/, logs/DAEMON.log and, with Kerberos,
	// krb5.conf, kdc.conf and the keytabs.
	Dir string
	// Env is what "scripts/cluster start" exports, as NAME=VALUE.
	Env []string
}

// StartCluster runs "scripts/cluster start" with flags, and stops the cluster
// after the test.
func StartCluster(t testing.TB, flags ...string) *Cluster {
	t.Helper()
	Outside(t)
	c := &Cluster{Dir: filepath.Join(os.TempDir(), "orcfan-cluster-"+uniqueName())}
	t.Cleanup(func() { c.Control(t, "stop") })
	exports := c.Control(t, append([]string{"start"}, flags...)...)
	shell := exec.Command("sh", "-c", exports+"env")
	shell.Env = []string{"PATH=" + os.Getenv("PATH")}
	for line := range strings.Lines(Output(t, shell)) {
		if name, _, _ := strings.Cut(line, "="); strings.Contains(exports, "export "+name+"=") {
			c.Env = append(c.Env, strings.TrimSuffix(line, "\n"))
		}
	}
	c.URL = c.Getenv("ORCFAN_TEST_HDFS")
	return c
}

// Getenv returns one of the cluster's variables, or "".
func (c *Cluster) Getenv(name string) string {
	for _, variable := range c.Env {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// Setenv points this process, and those it starts, at the cluster.
func (c *Cluster) Setenv(t testing.TB) {
	for _, variable := range c.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Control runs another command of scripts/cluster and returns its output:
// "kill" or "restart" with a daemon's name, "failover", "kinit", or "admin"
// with a command for the superuser.
func (c *Cluster) Control(t testing.TB, args ...string) string {
	t.Helper()
	return Output(t, c.ControlCommand(args...))
}

// ControlCommand is the command that Control runs.
func (c *Cluster) ControlCommand(args ...string) *exec.Cmd {
	cmd := script("cluster", args...)
	cmd.Env = append(cmd.Env, "ORCFAN_CLUSTER_DIR="+c.Dir)
	return cmd
}

// Run runs a program as the cluster's user and returns its standard output.
// The program is a path, or one of hdfs, hadoop, mapred and yarn.
func (c *Cluster) Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	return Output(t, c.Command(program, args...))
}

// Command is the command that Run runs.
func (c *Cluster) Command(program string, args ...string) *exec.Cmd {
	if own, err := exec.LookPath(filepath.Join(c.Dir, "bin", program)); err == nil {
		program = own
	}
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), c.Env...)
	return cmd
}

// Folder returns the URL of a new, empty folder on the cluster.
func (c *Cluster) Folder(t testing.TB) string {
	t.Helper()
	url := c.URL + "/" + uniqueName()
	c.Run(t, "hdfs", "dfs", "-mkdir", url)
	return url
}
