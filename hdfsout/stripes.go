package hdfsout

import "orcfan/vector"

// Striper cuts rows into stripes of a bounded size.
type Striper struct {
	encoder Encoder
	limit   int
	open    bool
	buffer  []byte
}

// NewStriper returns a Striper that ends a stripe once it takes limit bytes of memory.
func NewStriper(format Format, limit int) (*Striper, error) {
	encoder, err := format.NewEncoder()
	return &Striper{encoder: encoder, limit: limit}, err
}

// Append adds rows, and hands the stripe to emit if they fill it. A stripe is
// valid until emit returns.
func (s *Striper) Append(b *vector.Batch, emit func(stripe []byte) error) error {
	if b.Len == 0 {
		return nil
	}
	s.open = true
	if err := s.encoder.Append(b); err != nil || s.encoder.Size() < s.limit {
		return err
	}
	return s.Flush(emit)
}

// Flush hands the open stripe, if there is one, to emit.
func (s *Striper) Flush(emit func(stripe []byte) error) (err error) {
	if !s.open {
		return nil
	}
	s.open = false
	if s.buffer, err = s.encoder.Flush(s.buffer[:0]); err != nil {
		return err
	}
	return emit(s.buffer)
}

// Reset drops the open stripe.
func (s *Striper) Reset() {
	s.open = false
	s.encoder.Reset()
}
