package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"orcfan/internal/testenv"
)

// importRules say what a package, and those below it, may import from this
// module besides each other: the packages listed, or all but those after a "-".
// The first rule that names a package holds for it.
var importRules = []struct{ packages, imports string }{
	{"storage", "internal/hadoop/hadoopconf internal/hadoop/login internal/hadoop/message internal/hadoop/truststore"},
	{"commit", "storage"},                    // knows nothing of ORC
	{"speculative", "internal/base/suggest"}, // knows nothing of files
	{"schema", "internal/base/suggest"},
	{"vector", "internal/base/grow schema"},
	{"internal/orc/dump", "orcreader internal/orc schema vector"},
	{"internal/orc", "internal/base schema vector"},
	{"orcwriter orcreader", "internal/base internal/orc schema vector"}, // usable alone
	{"internal/cli", "- internal/testenv"},
	{"job", "- internal/cli internal/testenv"},
	{"internal/engine/progress", ""},
	{"internal/engine", "- job internal/cli internal/testenv"},
	{"internal/task/exchange internal/task/piece internal/task/sorter internal/task/spill", "internal/base internal/task/exchange internal/task/piece internal/task/spill schema vector"},
	// A task sees the Plan, and neither the settings as they were spelled nor a way to log in.
	{"internal/task", "- job internal/cli internal/engine internal/spec internal/hadoop storage/hdfs storage/mount internal/testenv"},
	{"internal/plan internal/table/compact", "- job internal/cli internal/engine internal/testenv"},
	{"internal/spec", "- job internal/cli internal/engine/local internal/engine/yarn internal/plan internal/task internal/testenv"},
	{"hdfsout internal", "- job internal/cli internal/engine internal/plan internal/spec internal/testenv"},
	{"main", "internal/cli"},
	{"bench/encoders", "bench/cputime internal/orc/lz"},
	{"bench examples", "- internal"}, // see the library as its users do
}

func allowed(importer, imported string) bool {
	within := func(pkg, folders string) bool {
		return slices.ContainsFunc(strings.Fields(folders), func(f string) bool { return strings.HasPrefix(pkg+"/", f+"/") })
	}
	for _, rule := range importRules {
		if !within(importer, rule.packages) {
			continue
		}
		if banned, ok := strings.CutPrefix(rule.imports, "-"); ok {
			return !within(imported, banned)
		}
		top, _, _ := strings.Cut(importer, "/")
		return within(imported, rule.imports) || within(imported, rule.packages) && within(imported, top)
	}
	return false
}

func TestImportsPointOneWay(t *testing.T) {
	const format = `{{range .Imports}}{{$.ImportPath}} {{.}}{{"\n"}}{{end}}`
	edges := 0
	for line := range strings.Lines(testenv.Output(t, exec.Command("go", "list", "-f", format, "./..."))) {
		importer, imported, _ := strings.Cut(strings.TrimSpace(line), " ")
		imported, ours := strings.CutPrefix(imported, "orcfan/")
		if !ours {
			continue
		}
		importer, below := strings.CutPrefix(importer, "orcfan/")
		if !below {
			importer = "main"
		}
		if edges++; !allowed(importer, imported) {
			t.Errorf("%s may not import %s", importer, imported)
		}
	}
	if edges == 0 {
		t.Error("go list showed no imports")
	}
}

func TestImportRulesRefuse(t *testing.T) {
	for _, edge := range [][2]string{
		{"storage/hdfs", "commit"},
		{"commit", "orcwriter"},
		{"speculative", "storage"},
		{"orcwriter", "orcreader"},
		{"internal/input", "job"},
		{"job", "internal/cli"},
		{"internal/task", "internal/spec"},
		{"internal/task", "storage/mount"},
		{"internal/plan", "internal/engine/local"},
		{"unknown", "storage"},
	} {
		if allowed(edge[0], edge[1]) {
			t.Errorf("the rules let %s import %s", edge[0], edge[1])
		}
	}
}
