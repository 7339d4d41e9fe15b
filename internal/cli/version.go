package cli

import (
	"runtime/debug"
	"strings"
)

// version is set by a release build: -ldflags "-X orcfan/internal/cli.version=1.2.3".
var version string

// currentVersion falls back on what the go command learnt from Git.
func currentVersion() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version[1:]
	}
	return "devel"
}
