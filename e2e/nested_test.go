package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestAPartOfATableSharesItsReceipts(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("a.csv", "id\n1\n")
	u.write("b.csv", "id\n2\n")
	u.write("job.yaml", "outputs:\n  all: {}\n")
	for _, command := range []string{
		"run --mode append -o t --partition dt=1 a.csv",
		"run --mode append -o t/dt=1 a.csv",
		"run --mode append -o t/dt=1 b.csv",
		"run --mode append -o t --partition dt=1 b.csv",
		"compact t", "recover t/dt=1", "verify t", "verify t/dt=1",
		"run --job job.yaml -o fan a.csv",
		"run --mode overwrite -o fan/all b.csv",
		"verify fan", "verify fan/all",
		"run --dir-style bare --partition dt=1 -o bare a.csv",
	} {
		u.ok(strings.Fields(command)...)
	}
	wantEqual(t, "rows", u.rows("t"), map[string][]string{"dt=1": {`{"id":1}`, `{"id":2}`}})
	wantEqual(t, "rows", u.rows("fan"), map[string][]string{"all": {`{"id":2}`}})
	u.ok("run", "--mode", "replace", "-o", "t", "--partition", "dt=1", "a.csv")
	u.fails(1, "is a part of the table", "run", "-o", "bare/2", "b.csv")
}

func TestAPartitionWithItsOwnReceiptsKeepsThem(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.ok("run", "--mode", "append", "-o", "t/dt=1", u.write("a.csv", "id\n1\n"))
	u.ok("run", "--mode", "append", "-o", "t/dt=1", u.write("b.csv", "id\n2\n"))
	u.write("one.csv", "id,dt\n3,1\n")
	u.write("two.csv", "id,dt\n4,2\n")
	for _, command := range []string{
		"compact t",
		"run --mode append -o t --partition dt=1 a.csv",
		"run --mode append -o t -k dt one.csv",
		"run --mode overwrite -o t -k dt one.csv",
		"run --mode replace -o t -k dt two.csv",
	} {
		u.fails(1, "dt=1 has receipts of its own", strings.Fields(command)...)
	}
	for _, command := range []string{"run --mode append -o t -k dt two.csv", "compact t/dt=1", "compact t", "verify t/dt=1"} {
		u.ok(strings.Fields(command)...)
	}
	wantEqual(t, "rows", u.rows("t"), map[string][]string{"dt=1": {`{"id":1}`, `{"id":2}`}, "dt=2": {`{"id":4}`}})
	u.fails(0, "against 4 receipts", "verify", "t")
	u.ok("verify", "--partition", "dt=1", "t")
	u.must(os.Remove(u.path("t/" + u.visible("t")[0])))
	u.fails(3, "missing    dt=1/part-", "verify", "t")
}
