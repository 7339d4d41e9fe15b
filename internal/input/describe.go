package input

import "context"

// TextBytes returns about how much text the files hold, in the unit of SplitOptions.Size.
func (s *Source) TextBytes() (n int64) {
	for i := range s.files {
		weight, _ := s.weigh(&s.files[i])
		n += weight + fileCost
	}
	return n
}

// Rowless returns the indexes of the files that hold a header and no rows.
func (s *Source) Rowless(ctx context.Context) (indexes []int) {
	const slack = 16 // a byte order mark, line endings
	reader := s.NewReader()
	for i := range s.files {
		f := &s.files[i]
		if s.Header() == nil || f.Stdin || f.Size > int64(len(s.Prefix)+slack) {
			continue
		}
		rows := 0
		err := reader.Read(ctx, &Split{Parts: []Part{{f, 0, f.Size}}}, func(r *Rows) error {
			rows += r.Batch.Len + len(r.Bad)
			return nil
		})
		if err == nil && rows == 0 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
