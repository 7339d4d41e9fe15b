package commit

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"orcfan/commit/attempt"
	"orcfan/storage"
	"orcfan/storage/memfs"
)

// withoutExchange is storage that can only rename, as HDFS is.
type withoutExchange struct{ storage.FS }

// smallFiles fills folders as another tool would, and returns the request that joins them.
func (s site) smallFiles(count int, folders ...string) Request {
	request := Request{Mode: Compact, Replaces: map[string]OldFile{}}
	for _, folder := range folders {
		for i := range count {
			name := fmt.Sprint(folder, "/", i)
			request.Replaces[name] = OldFile{Info: s.put(name, "A").Info}
		}
	}
	return request
}

func TestAnExchangedFolderIsNeverEmpty(t *testing.T) {
	for _, mode := range []Mode{Overwrite, Replace, Compact} {
		s, files := inMemory(t)
		request := s.smallFiles(3, "k=a")
		if mode != Compact {
			request = Request{Mode: mode}
		}
		s.through(files.With(func(call memfs.Call, apply func() error) error {
			err := apply()
			if entries, _ := files.List(background, s.at("k=a")); len(entries) != 3 && (len(entries) != 1 || jobInName.FindString(entries[0].Name) == "") {
				t.Errorf("%s: after %v, the folder holds %v", mode, call, entries)
			}
			return err
		})).run(request, "B", "k=a")
		s.holds("k=a:B")
	}
}

func TestACompactionByExchangeKeepsWhatItDidNotJoin(t *testing.T) {
	for _, dies := range []string{"/out/k=a", oldDir + "/k=a", "/k=a/theirs", doneSuffix} {
		for _, undo := range []bool{false, true} {
			s, files := inMemory(t)
			request := s.smallFiles(2, "k=a")
			s.put("k=a/_note", "")
			s.through(dyingAt(files, "/out/k=a")).try(request, "AA", "k=a")
			s.put("k=a/theirs", "B")
			s.put("k=a/_temporary/0/f", "")
			s.through(dyingAt(files, dies)).Recover(background)
			_, err := s.recover(background, undo)
			if s.ok(err); undo {
				s.holds("k=a:A", "k=a:A", "k=a:B")
			} else {
				s.holds("k=a:AA", "k=a:B")
			}
			want(t, "what was hidden", s.has("k=a/_note") && s.has("k=a/_temporary/0/f"), true)
		}
	}
}

func TestAnExchangeWithAFolderThatWasDropped(t *testing.T) {
	for _, undo := range []bool{false, true} {
		s, files := inMemory(t)
		s.run(Request{}, "A", "k=a")
		s.through(dyingAt(files, "/out/k=a")).try(Request{Mode: Overwrite}, "B", "k=a")
		s.ok(files.RemoveAll(background, s.at("k=a")))
		s.through(dyingAt(files, doneSuffix)).Recover(background)
		s.holds("k=a:B")
		_, err := s.recover(background, undo)
		s.ok(err)
		want(t, "the folder", s.has("k=a"), !undo)
	}

	s, files := inMemory(t)
	s.through(dyingAt(files, "/out/k=a")).try(s.smallFiles(2, "k=a"), "AA", "k=a")
	s.ok(files.RemoveAll(background, s.at("k=a")))
	if _, err := s.Recover(background); !errors.Is(err, ErrUnfinished) {
		t.Errorf("compacting rows that were dropped gave %v", err)
	}
	_, err := s.RollBack(background)
	s.ok(err)
	s.holds()
}

// On a fake clock, so that time counts round trips.
func TestARefilledFolderLacksRowsForOneRoundTrip(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const trip = 5 * time.Millisecond
		s, files := inMemory(t)
		keys := folders("k=%d", 100)
		var mu sync.Mutex
		firstOut, longest := map[string]time.Time{}, time.Duration(0)
		s.through(withoutExchange{files.With(func(call memfs.Call, apply func() error) error {
			if !strings.Contains(call.Name, attempt.TemporaryDir) {
				time.Sleep(trip)
			}
			mu.Lock()
			defer mu.Unlock()
			if folder := path.Dir(call.Name); call.Op == "rename" && inView(call.Name) && firstOut[folder].IsZero() {
				firstOut[folder] = time.Now()
			} else if began, ok := firstOut[path.Dir(call.To)]; ok {
				longest = max(longest, time.Since(began))
			}
			return apply()
		})}).run(s.smallFiles(24, keys...), "B", keys...)
		want(t, "the longest gap", longest, trip)
	})
}
