package job

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"orcfan/hdfsout"
	"orcfan/internal/input"
	"orcfan/storage"
	"orcfan/vector"
)

// What a job does with a bad row.
const (
	failBadRows   = "fail"
	rejectBadRows = "reject"
	skipBadRows   = "skip"
	nullBadValues = "null"
)

// badLimit is the most bad rows that a job takes. Each nulled value counts as one.
type badLimit struct {
	text  string
	count int64
	share float64
}

func parseBadLimit(text string) (limit badLimit, err error) {
	limit = badLimit{text: text, count: math.MaxInt64, share: math.Inf(1)}
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		limit.share, err = strconv.ParseFloat(strings.TrimSpace(percent), 64)
		limit.share /= 100
	} else if text != "" {
		limit.count, err = strconv.ParseInt(text, 10, 64)
	}
	if err != nil || limit.count < 0 || !(limit.share >= 0) {
		return limit, fmt.Errorf("--max-bad-rows takes a count such as 100 or a share such as 0.5%%, not %q", text)
	}
	return limit, nil
}

// check fails a tally that is past the limit. A share is judged only on the whole input.
func (l badLimit) check(t *tally, whole bool) error {
	bad := t.RowsRejected + t.ValuesNulled
	if bad <= l.count && !(whole && float64(bad) > l.share*float64(t.RowsIn)) {
		return nil
	}
	err := fmt.Errorf("%d bad in %d rows is past --max-bad-rows %s; mend the input or raise the limit", bad, t.RowsIn, l.text)
	if t.FirstBad != "" {
		err = fmt.Errorf("%w. The first: %s", err, t.FirstBad)
	}
	return storage.Permanent(err)
}

// rejectOutputs returns the outputs for rejected rows, as the input spelled
// them, and for their reasons, line for line. The reasons are hidden, so that
// the folder can be an input once the rows are mended.
func rejectOutputs(first int, source *input.Source) []*output {
	var outputs []*output
	for i, file := range []struct {
		name   string
		format hdfsout.Text
	}{
		{"rows", hdfsout.Text{Extension: source.Suffix(), Header: source.Header()}},
		{"_reasons", hdfsout.Text{Extension: ".jsonl"}},
	} {
		o := &output{number: first + i, format: file.format, carried: lineSchema, stored: lineSchema, rejects: true}
		o.Name, o.FileSize = file.name, math.MaxInt64
		outputs = append(outputs, o)
	}
	return outputs
}

// rejectLines returns a column for each of the rejectOutputs.
func rejectLines(bad []input.BadRow) (columns [2]*vector.Column) {
	for i := range columns {
		columns[i] = vector.NewColumn(lineSchema.Fields[0].Type)
	}
	for _, row := range bad {
		reason, _ := json.Marshal(struct {
			File   string `json:"file"`
			Folder string `json:"folder,omitempty"`
			Line   int64  `json:"line"`
			Column string `json:"column,omitempty"`
			Reason string `json:"reason"`
		}{row.File, row.Folder, row.Line, row.Column, row.Reason})
		columns[0].AppendBytes(row.Text)
		columns[1].AppendBytes(reason)
	}
	return columns
}
