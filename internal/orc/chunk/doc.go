// Package chunk compresses and expands ORC's streams, which are cut into chunks
// with a three-byte header each.
package chunk
