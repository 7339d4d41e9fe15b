package cli

import (
	"runtime/debug"
	"strings"
)

// Version is set by a release build: -ldflags "-X orcfan/internal/cli.Version=1.2.3".
var Version string

// currentVersion falls back on what the go command learnt from Git.
func currentVersion() string {
	if Version != "" {
		return Version
	}
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version[1:]
	}
	return "devel"
}
