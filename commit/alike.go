package commit

import (
	"context"
	"fmt"
	"strings"

	"orcfan/storage"
)

// refuseAlike refuses two folders that the storage takes for one, as a Mac's
// disk does k=a and k=A. One's file may then have replaced the other's.
func (j *Job) refuseAlike(ctx context.Context) error {
	folders := func(yield func(string) bool) {
		for _, file := range j.intent.Receipt.Files {
			for _, rel := range lineage(file.Folder()) {
				if !yield(rel) {
					return
				}
			}
		}
	}
	spelled := map[string]string{} // most names are their own fold, and need no entry
	for rel := range folders {
		if fold := storage.Fold(rel); fold != rel {
			spelled[fold] = rel
		}
	}
	tried := map[bool]bool{} // one pair that differs only in case, and one that does not
	for rel := range folders {
		other, found := spelled[storage.Fold(rel)]
		byCase := strings.EqualFold(rel, other)
		if !found || other == rel || tried[byCase] {
			continue
		}
		tried[byCase] = true
		trial := under(j.dir, fmt.Sprint("trial-", byCase))
		for _, name := range lineage(rel) {
			if err := j.mkdir(ctx, under(trial, name)); err != nil {
				return j.fenced(err)
			}
		}
		if same, err := j.exists(ctx, under(trial, other)); err != nil {
			return err
		} else if same {
			return refuse("%s and %s would be one folder in %s, whose disk does not tell such names apart; "+
				"write to a case-sensitive disk, or spell the keys alike", rel, other, j.table.url(""))
		}
	}
	return nil
}
