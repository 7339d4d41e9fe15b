package commit

import (
	"errors"
	"fmt"
)

var (
	// ErrUnfinished marks a commit that began but could not end. After any other
	// error of this package, nothing was published or removed.
	ErrUnfinished = errors.New("the commit began but could not end")
	// ErrConflict marks a Refusal that a job may cure by starting again, from
	// Prepare: another job changed the table while this one ran.
	ErrConflict = errors.New("another job changed the table")
)

// Refusal says why a job must not go ahead.
type Refusal struct {
	Reason   string `json:"reason"`
	Conflict bool   `json:"conflict,omitempty"`
}

func (r *Refusal) Error() string { return r.Reason }

// Is makes a conflict match ErrConflict.
func (r *Refusal) Is(target error) bool { return r.Conflict && target == ErrConflict }

func refuse(format string, args ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, args...)}
}

func conflict(format string, args ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, args...), Conflict: true}
}

// unfinished is an error that matches ErrUnfinished.
type unfinished struct {
	job, table string
	cause      error
}

func (t *Table) unfinished(job string, cause error) error { return &unfinished{job, t.url(""), cause} }

func (u *unfinished) Error() string {
	return fmt.Sprintf("the commit of job %s began but could not end: %v; run the job again or `orcfan recover %[3]s` to finish it, "+
		"or `orcfan recover --undo %[3]s` to reverse it", u.job, u.cause, u.table)
}

func (u *unfinished) Is(target error) bool { return target == ErrUnfinished }

func (u *unfinished) Unwrap() error { return u.cause }
