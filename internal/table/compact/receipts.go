package compact

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"orcfan/commit"
	"orcfan/internal/table"
)

// receiptIndex is what a compaction needs of a table's receipts, in about 50 bytes for each file.
type receiptIndex struct {
	// outputs has the name of each output by its folder.
	outputs map[string]string
	// files has each committed file by a hash of its path.
	files map[uint64]committedFile
	// seq is that of the last receipt read.
	seq int
	// origins counts the outputs of the loads read.
	origins uint32
}

type committedFile struct {
	seq      uint32 // 0 for a file that no receipt lists
	checksum commit.Checksum
	rows     int64
	// origin numbers the load and output that wrote it. It is 0 for a compaction, whose files may differ.
	origin uint32
	// fullStripes is set if a compaction has made its stripes as large as they get. Those of format 1 did not.
	fullStripes bool
}

func newReceiptIndex() receiptIndex {
	return receiptIndex{outputs: map[string]string{}, files: map[uint64]committedFile{}}
}

// update reads the receipts that are new, one at a time, and keeps the files in scope.
func (x *receiptIndex) update(ctx context.Context, store *commit.Store, scope string) error {
	for receipt, err := range store.Ledger().ReceiptsAfter(ctx, x.seq) {
		if err != nil {
			return err
		}
		x.seq = receipt.Seq
		origins := map[string]uint32{}
		for _, out := range receipt.Outputs {
			x.outputs[out.Folder] = out.Name
			if receipt.Mode.Loads() {
				x.origins++
				origins[out.Name] = x.origins
			}
		}
		for _, replaced := range receipt.Replaced {
			for _, name := range replaced.Files {
				delete(x.files, xxh3.HashString(path.Join(replaced.Folder, name)))
			}
		}
		for _, file := range receipt.Files {
			if _, inScope := table.Within(scope, file.Path); !inScope {
				continue
			}
			sum, err := strconv.ParseUint(strings.TrimPrefix(file.Checksum, "crc32c:"), 16, 32)
			if err != nil {
				return fmt.Errorf("the receipt of job %s is damaged: %s has the checksum %q", receipt.JobID, file.Path, file.Checksum)
			}
			x.files[xxh3.HashString(file.Path)] = committedFile{
				seq: uint32(receipt.Seq), checksum: commit.Checksum(sum), rows: file.Rows, origin: origins[file.Output],
				fullStripes: receipt.Mode == commit.Compact && receipt.Version > 1,
			}
		}
	}
	return nil
}

func (x *receiptIndex) find(name string) committedFile { return x.files[xxh3.HashString(name)] }
