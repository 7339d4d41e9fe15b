package speculative_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"orcfan/speculative"
)

type (
	options = speculative.Options
	attempt = speculative.Attempt
	body    = func(ctx context.Context, task int, a *attempt) error
)

var errFlaky = errors.New("flaky")

func isFlaky(err error) bool { return errors.Is(err, errFlaky) }

// work reports a task of size 100 as done in ten steps.
func work(ctx context.Context, a *attempt, took time.Duration) error {
	for range 10 {
		select {
		case <-time.After(took / 10):
			a.Advance(10)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// ledger checks the promises that hold in every run.
type ledger struct {
	t       *testing.T
	options options

	mu                      sync.Mutex
	slots                   map[int]bool
	pulled, done            int
	finished, discarded     int
	runningTasks, doneTasks map[int]int
}

func (l *ledger) locked(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

func (l *ledger) tasks(n int, do body) iter.Seq2[speculative.Task[int], error] {
	return func(yield func(speculative.Task[int], error) bool) {
		for i := 0; i < n && yield(l.task(i, do), nil); i++ {
		}
	}
}

func (l *ledger) task(i int, do body) speculative.Task[int] {
	l.locked(func() {
		if l.pulled++; l.pulled-l.done > l.options.Slots() {
			l.t.Errorf("%d tasks are held at once", l.pulled-l.done)
		}
	})
	run := func(ctx context.Context, a *attempt) (int, error) {
		l.locked(func() {
			if l.slots[a.Slot] || a.Slot >= l.options.Slots() || l.doneTasks[i] > 0 {
				l.t.Errorf("task %d must not start in slot %d", i, a.Slot)
			}
			l.slots[a.Slot] = true
			l.runningTasks[i]++
		})
		defer l.locked(func() { l.slots[a.Slot] = false; l.runningTasks[i]-- })
		err := do(ctx, i, a)
		if err == nil {
			l.locked(func() { l.finished++ })
		}
		return i, err
	}
	done := func() {
		if l.done, l.doneTasks[i] = l.done+1, l.doneTasks[i]+1; l.doneTasks[i] > 1 || l.runningTasks[i] > 0 {
			l.t.Errorf("task %d is done too soon or twice", i)
		}
	}
	return speculative.Task[int]{
		Name: fmt.Sprint("task ", i), Size: 100, Run: run,
		Discard: func(int) { l.locked(func() { l.discarded++ }) },
		Done:    func() { l.locked(done) },
	}
}

type outcome struct {
	speculative.Result[int]
	err  error
	took time.Duration
}

// run does n tasks in fake time, for an hour at most.
func run(t *testing.T, o options, n int, do body) (out outcome) {
	synctest.Test(t, func(t *testing.T) {
		l := &ledger{t: t, options: o, slots: map[int]bool{}, runningTasks: map[int]int{}, doneTasks: map[int]int{}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		start := time.Now()
		out.Result, out.err = speculative.Run(ctx, o, l.tasks(n, do))
		out.took = time.Since(start)
		time.Sleep(2 * forever) // the attempts that ignored their context end
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.done != l.pulled || l.finished != l.discarded+len(out.Values) || out.Started != out.Committed+out.Aborted {
			t.Errorf("%d tasks done of %d; %d results, %d discarded; %+v", l.done, l.pulled, l.finished, l.discarded, out)
		}
		for i, value := range out.Values {
			if value != i || len(out.Values) != n {
				t.Fatalf("values %v", out.Values)
			}
		}
	})
	return out
}

const forever = 100 * time.Hour

func TestAutoCostsNothingWithoutStragglers(t *testing.T) {
	uneven := func(ctx context.Context, task int, a *attempt) error {
		return work(ctx, a, time.Duration(3+task%3*2)*time.Second)
	}
	auto, off := run(t, options{Workers: 3}, 20, uneven), run(t, options{Workers: 3, Mode: speculative.Off}, 20, uneven)
	if auto.err != nil || auto.Started != 20 || auto.took != off.took {
		t.Errorf("auto %+v, off %+v", auto, off)
	}
}

func TestAlwaysRacesEveryTask(t *testing.T) {
	out := run(t, options{Workers: 2, Mode: speculative.Always}, 7, func(ctx context.Context, task int, a *attempt) error {
		if task%2 == 0 {
			ctx = context.WithoutCancel(ctx) // this loser has a result to discard
		}
		return work(ctx, a, time.Duration(1+a.Number)*time.Second)
	})
	if out.err != nil || out.Started != 14 || out.Committed != 7 || len(out.Twins) != 0 {
		t.Errorf("%+v", out)
	}
}

func TestAnAttemptStalledForGood(t *testing.T) {
	deaf := func(ctx context.Context, task int, a *attempt) error {
		if task == 0 && a.Number == 0 {
			time.Sleep(forever)
		}
		return work(ctx, a, time.Second)
	}
	for _, shape := range [][2]int{{1, 1}, {1, 5}, {4, 1}, {4, 20}} {
		workers, tasks := shape[0], shape[1]
		out := run(t, options{Workers: workers}, tasks, deaf)
		if out.err != nil || out.took > 15*time.Second || !slices.Equal(out.Twins, []speculative.Twin{{Task: "task 0", Reason: "stalled", Won: true}}) {
			t.Errorf("auto, %v: %+v", shape, out)
		}
		if out := run(t, options{Workers: workers, Mode: speculative.Always}, tasks, deaf); out.err != nil {
			t.Errorf("always, %v: %+v", shape, out)
		}
		if out := run(t, options{Workers: workers, Mode: speculative.Off}, tasks, deaf); !errors.Is(out.err, context.DeadlineExceeded) {
			t.Errorf("off, %v: %+v", shape, out)
		}
	}
}

func TestASlowAttemptIsTwinned(t *testing.T) {
	for _, workers := range []int{1, 4} {
		var notes []string
		o := options{Workers: workers, Note: func(note string) { notes = append(notes, note) }}
		out := run(t, o, 8, func(ctx context.Context, task int, a *attempt) error {
			for task == 3 && a.Number == 0 && ctx.Err() == nil {
				time.Sleep(time.Second / 2)
				a.Advance(1)
			}
			return work(ctx, a, time.Second)
		})
		if out.err != nil || out.took > 12*time.Second || !slices.Equal(notes, []string{"task 3 is slow; starting a twin"}) {
			t.Errorf("%d workers: %+v, %q", workers, out, notes)
		}
	}
}

func TestLosersGetTimeToCleanUp(t *testing.T) {
	out := run(t, options{Mode: speculative.Always}, 1, func(ctx context.Context, _ int, a *attempt) error {
		if a.Number == 1 {
			<-ctx.Done()
			time.Sleep(time.Second)
		}
		return ctx.Err()
	})
	if out.err != nil || out.took != time.Second {
		t.Errorf("%+v", out)
	}
}

func TestFailures(t *testing.T) {
	failing := func(times int) body {
		return func(_ context.Context, _ int, a *attempt) error {
			if a.Number < times {
				return errFlaky
			}
			return nil
		}
	}
	for name, c := range map[string]struct {
		do      body
		started int
		want    string
	}{
		"retried":   {failing(3), 4, "<nil>"},
		"given up":  {failing(4), 4, "task 0 failed 4 times: flaky"},
		"permanent": {func(context.Context, int, *attempt) error { return errors.New("bad row") }, 1, "bad row"},
		"panic":     {func(context.Context, int, *attempt) error { panic(errFlaky) }, 1, "panic in task 0: flaky"},
		"exit":      {func(context.Context, int, *attempt) error { runtime.Goexit(); return nil }, 1, "panic in task 0"},
	} {
		if out := run(t, options{Retryable: isFlaky}, 1, c.do); out.Started != c.started || !strings.HasPrefix(fmt.Sprint(out.err), c.want) {
			t.Errorf("%s: %+v", name, out)
		}
	}
}

func TestTheEarliestTaskGivesTheError(t *testing.T) {
	out := run(t, options{Workers: 4}, 100, func(ctx context.Context, task int, a *attempt) error {
		took := map[int]time.Duration{0: forever, 1: time.Second, 3: forever}[task]
		if err := work(ctx, a, took); err != nil {
			return err
		}
		return fmt.Errorf("bad row in %d", task)
	})
	if fmt.Sprint(out.err) != "bad row in 1" || out.took > 11*time.Second {
		t.Errorf("%+v", out)
	}
}

func TestASlowPullHoldsNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var finished atomic.Bool
		task := speculative.Task[int]{Run: func(_ context.Context, a *attempt) (int, error) {
			if a.Number == 0 {
				return 0, errFlaky
			}
			finished.Store(true)
			return 0, nil
		}}
		_, err := speculative.Run(t.Context(), options{Workers: 2, Retryable: isFlaky}, func(yield func(speculative.Task[int], error) bool) {
			yield(task, nil)
			time.Sleep(time.Minute)
			yield(task, fmt.Errorf("cut off; finished: %v", finished.Load()))
		})
		if fmt.Sprint(err) != "cut off; finished: true" {
			t.Error(err)
		}
	})
}

func TestRandomHistories(t *testing.T) {
	for seed := range uint64(300) {
		o := options{Workers: 1 + int(seed%4), Mode: speculative.Mode(seed % 3), MaxAttempts: 50, Retryable: isFlaky}
		doomed := seed%5 == 0
		out := run(t, o, 12, func(ctx context.Context, task int, a *attempt) error {
			r := rand.New(rand.NewPCG(seed, uint64(task<<16|a.Number)))
			switch r.IntN(8) {
			case 0:
				return errFlaky
			case 1:
				time.Sleep(time.Duration(r.IntN(30)) * time.Second)
				return nil
			}
			if doomed && task == 7 {
				return errors.New("bad row")
			}
			return work(ctx, a, time.Duration(r.IntN(3))*time.Second)
		})
		if out.err != nil && (!doomed || out.err.Error() != "bad row") {
			t.Fatalf("seed %d: %+v", seed, out)
		}
	}
}

func TestParseMode(t *testing.T) {
	for name, want := range map[string]string{"": "auto <nil>", "always": "always <nil>", "off": "off <nil>", "allways": `did you mean "always"`} {
		if got := fmt.Sprint(speculative.ParseMode(name)); !strings.Contains(got, want) {
			t.Errorf("%q: %s", name, got)
		}
	}
}

func ExampleRun() {
	squares := func(yield func(speculative.Task[int], error) bool) {
		for n := range 4 {
			square := func(context.Context, *speculative.Attempt) (int, error) { return n * n, nil }
			if !yield(speculative.Task[int]{Name: fmt.Sprint("square ", n), Run: square}, nil) {
				return
			}
		}
	}
	result, err := speculative.Run(context.Background(), speculative.Options{Workers: 2, Mode: speculative.Always}, squares)
	fmt.Println(result.Values, result.Started, result.Aborted, err)
	// Output: [0 1 4 9] 8 4 <nil>
}
