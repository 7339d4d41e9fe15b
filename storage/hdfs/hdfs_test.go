package hdfs_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"orcfan/internal/testenv"
	"orcfan/storage"
	"orcfan/storage/hdfs/hdfstest"
	"orcfan/storage/mount"
	"orcfan/storage/storagetest"
)

const megabyte = 1 << 20

var smallBlocks = mount.Options{Hadoop: settings{"dfs.blocksize": "1m"}}

func relayed(t *testing.T, options mount.Options) (folder, *hdfstest.Relay) {
	relay := hdfstest.NewRelay(t, testenv.HDFS(t))
	return open(t, relay.URL, options), relay
}

func TestConformance(t *testing.T) {
	f := open(t, testenv.HDFS(t), smallBlocks)
	storagetest.Run(t, f, f.dir)
}

func TestSizesAroundPacketsAndBlocks(t *testing.T) {
	f := open(t, testenv.HDFS(t), smallBlocks)
	for _, edge := range []int{512, 64 << 10, 512 << 10, megabyte, megabyte + 512<<10, 2 * megabyte} {
		for size := edge - 1; size <= edge+1; size++ {
			f.put(fmt.Sprint(size), noise(size))
			f.holds(fmt.Sprint(size), noise(size))
		}
	}
}

func TestReadsJumpBetweenBlocks(t *testing.T) {
	f := open(t, testenv.HDFS(t), smallBlocks)
	data := noise(3*megabyte + 100)
	f.put("f", data)
	file, err := f.Open(t.Context(), f.at("f"))
	must(t, err)
	defer file.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for i, offset := 0, 0; i < 600; i++ {
		switch i % 3 {
		case 0:
			offset = random.IntN(len(data))
		case 1: // nearly the same place in the first block
			offset = offset%megabyte + random.IntN(1000)
		}
		got := make([]byte, 1<<random.IntN(18)+random.IntN(9))
		n, err := file.ReadAt(got, int64(offset))
		if want := data[offset:min(offset+len(got), len(data))]; !bytes.Equal(got[:n], want) || (err == io.EOF) != (n < len(got)) {
			t.Fatalf("reading %d bytes at %d gave %d, %v", len(got), offset, n, err)
		}
		offset += n
	}
}

func TestListsPastOnePage(t *testing.T) {
	f := open(t, testenv.HDFS(t), mount.Options{})
	var want []string
	var group errgroup.Group
	group.SetLimit(16)
	for i := range 1100 {
		name := fmt.Sprint([]string{"a", "é"}[i%2], i)
		want = append(want, name)
		group.Go(func() error { return f.Mkdir(t.Context(), f.at(name)) })
	}
	must(t, group.Wait())
	entries, err := f.List(t.Context(), f.dir)
	must(t, err)
	if slices.Sort(want); !slices.EqualFunc(entries, want, func(e storage.Info, name string) bool { return e.Name == name }) {
		t.Errorf("listed %d entries, not the %d in order", len(entries), len(want))
	}
}

func TestOpenFileIsKnownAndNotReadShort(t *testing.T) {
	f := open(t, testenv.HDFS(t), smallBlocks)
	w, err := f.Create(t.Context(), f.at("f"))
	must(t, err)
	_, err = w.Write(noise(megabyte + 10))
	must(t, err)
	w.Abort()
	info, err := f.Stat(t.Context(), f.at("f"))
	must(t, err)
	entries, err := f.List(t.Context(), f.dir)
	must(t, err)
	if !info.BeingWritten || !entries[0].BeingWritten {
		t.Errorf("an open file is described as %+v and listed as %+v", info, entries[0])
	}
	_, err = f.Open(t.Context(), f.at("f"))
	refused(t, err, "still open for writing")
}

func TestCloseFailsOnceTheFolderIsGone(t *testing.T) {
	f := open(t, testenv.HDFS(t), mount.Options{})
	f.mkdir("d")
	w, err := f.Create(t.Context(), f.at("d/f"))
	must(t, err)
	_, err = w.Write(noise(megabyte))
	must(t, err)
	must(t, f.RemoveAll(t.Context(), f.at("d")))
	if err := w.Close(); err == nil {
		t.Error("a deleted file was closed")
	}
}

func TestNamesThatHDFSCannotHold(t *testing.T) {
	f := open(t, testenv.HDFS(t), mount.Options{})
	refused(t, f.Mkdir(t.Context(), f.at("\xff")), "UTF-8")
	refused(t, f.Mkdir(t.Context(), f.at("a:b")), "a:b")
	refused(t, f.Mkdir(t.Context(), f.at(strings.Repeat("x", 256))), "limit=255")
}

func TestSmallFileTakesThreeCalls(t *testing.T) {
	f, relay := relayed(t, mount.Options{})
	relay.TakeCalls()
	f.put("f", noise(20_000))
	f.holds("f", noise(20_000))
	calls := relay.TakeCalls()
	calls["complete"] = min(calls["complete"], 1) // it is repeated until the DataNode has reported
	if want := (map[string]int{"create": 1, "addBlock": 1, "complete": 1, "getBlockLocations": 1}); !maps.Equal(calls, want) {
		t.Errorf("made the calls %v, want %v", calls, want)
	}
}

// Each call here would fail if it ran twice, and each is broken the first time.
func TestLostCallsTakeEffectOnce(t *testing.T) {
	for name, fault := range map[string]hdfstest.Fault{"request": hdfstest.LoseRequest, "reply": hdfstest.LoseReply, "silence": hdfstest.Ignore} {
		t.Run(name, func(t *testing.T) {
			options := mount.Options{Hadoop: settings{"dfs.blocksize": "1m"}}
			if fault == hdfstest.Ignore {
				options.Hadoop["ipc.client.rpc-timeout.ms"] = "300"
			}
			f, relay := relayed(t, options)
			var calls atomic.Int32
			relay.Hook(func(call hdfstest.Call) hdfstest.Fault {
				if call.Resent {
					return hdfstest.Pass
				}
				calls.Add(1)
				return fault
			})
			f.mkdir("a")
			f.put("a/f", noise(megabyte+1))
			must(t, f.Rename(t.Context(), f.at("a"), f.at("b")))
			f.holds("b/f", noise(megabyte+1))
			must(t, f.Remove(t.Context(), f.at("b/f")))
			if calls.Load() < 8 {
				t.Errorf("only %d calls were made", calls.Load())
			}
		})
	}
}

func TestCloseWaitsForNotYet(t *testing.T) {
	f, relay := relayed(t, mount.Options{Hadoop: settings{"orcfan.namenode.wait.seconds": "1"}})
	notYet := func(times int) {
		relay.Hook(func(call hdfstest.Call) hdfstest.Fault {
			if call.Method == "complete" && times > 0 {
				times--
				return hdfstest.NotYet
			}
			return hdfstest.Pass
		})
	}
	notYet(4)
	f.put("f", noise(1000))
	f.holds("f", noise(1000))
	notYet(1000)
	if err := f.tryPut("never", noise(1000)); err == nil {
		t.Error("Close succeeded on a file that the NameNode never closed")
	}
}

func TestWaitsEndWithTheContextOrTheBound(t *testing.T) {
	f, relay := relayed(t, mount.Options{Hadoop: settings{"orcfan.namenode.wait.seconds": "1"}})
	ctx, cancel := context.WithCancel(t.Context())
	relay.Hook(func(hdfstest.Call) hdfstest.Fault { cancel(); return hdfstest.Ignore })
	if err := f.Mkdir(ctx, f.at("d")); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
	relay.Hook(func(hdfstest.Call) hdfstest.Fault { return hdfstest.LoseRequest })
	err := f.Mkdir(t.Context(), f.at("d"))
	if refused(t, err, "gave up on the NameNode"); errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) {
		t.Errorf("an unknown outcome looks known: %v", err)
	}
	relay.Hook(nil)
	f.mkdir("d")
}

func TestWrongAddressFailsSoon(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	rude, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer rude.Close()
	go func() {
		for conn, err := rude.Accept(); err == nil; conn, err = rude.Accept() {
			conn.Close()
		}
	}()
	for _, address := range []net.Addr{web.Listener.Addr(), rude.Addr()} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		_, _, err := mount.New(mount.Options{Hadoop: settings{"ipc.client.rpc-timeout.ms": "200"}}).Resolve(ctx, fmt.Sprintf("hdfs://%s/x", address))
		cancel()
		refused(t, err, "no NameNode answers at "+address.String(), "RPC port")
	}
}

func BenchmarkSmallFiles(b *testing.B) {
	f, data := open(b, testenv.HDFS(b), mount.Options{}), noise(20_000)
	var next atomic.Int32
	b.SetParallelism(4)
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := f.tryPut(fmt.Sprint(next.Add(1)), data); err != nil {
				b.Error(err)
			}
		}
	})
}

func BenchmarkBigFile(b *testing.B) {
	f, data := open(b, testenv.HDFS(b), mount.Options{}), noise(256*megabyte)
	f.put("f", data)
	b.Run("write", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		b.ReportAllocs()
		for b.Loop() {
			f.put("w", data)
			must(b, f.Remove(b.Context(), f.at("w")))
		}
	})
	b.Run("read", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		b.ReportAllocs()
		for b.Loop() {
			file, err := f.Open(b.Context(), f.at("f"))
			must(b, err)
			for offset := int64(0); offset < file.Size(); offset += megabyte {
				_, err := file.ReadAt(data[:megabyte], offset)
				must(b, err)
			}
			file.Close()
		}
	})
}
