package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"orcfan/internal/testenv"
)

func TestClassicMultipleOutputsJob(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	random := rand.New(rand.NewPCG(13, 13))
	var text strings.Builder
	want, short := map[string][]string{}, 0
	for i := range 20_000 {
		fields := make([]string, []int{1, 12, 13, 14, 14, 14, 14, 20}[random.IntN(8)]) // the first line may be short too
		for f := range fields {
			fields[f] = []string{fmt.Sprint(i), "", `\N`, "007", `"a, b`, " 北京 "}[random.IntN(6)]
		}
		if len(fields) < 13 {
			short++
		} else {
			fields[12] = []string{"300046", "007", "7", "news", "two words", `\N`}[random.IntN(6)]
			folder := strings.Replace(fields[12], `\N`, "empty", 1)
			want[folder] = append(want[folder], strings.Join(fields, "\x01"))
		}
		text.WriteString(strings.Join(fields, "\x01") + "\n")
	}
	u.write("in.txt", text.String())

	r := u.run("--format", "text", "--dir-style", "bare", "--null-key", "empty", "--bad-rows", "skip", "--key", "_col12", "-o", "out", "in.txt")
	wantEqual(t, "lines by key", u.rows("out"), want)
	wantEqual(t, "files", len(u.visible("out")), len(want))
	wantEqual(t, "lines dropped", r.RowsRejected, int64(short))

	t.Run("as Hadoop does it", func(t *testing.T) {
		dropped := testenv.Java(t, "hadoop", "testdata/ClassicSplit.java", u.path("in.txt"), u.path("hadoop"))
		wantEqual(t, "lines by key", u.rows("out"), u.rows("hadoop"))
		wantEqual(t, "lines dropped", fmt.Sprintln(r.RowsRejected), dropped)
	})
}
