package job

import (
	"io"

	"orcfan/schema"
	"orcfan/storage"
)

// Spec describes a job. Its fields are the flags of `orcfan run` and the
// settings of a job file, spelled the same way; a zero field takes the default.
type Spec struct {
	// Inputs are files, folders, globs, or "-" for Stdin.
	Inputs []string `yaml:"inputs"`
	// Output is the table's folder, or the parent of the named outputs.
	Output string `yaml:"output"`

	Schema      string `yaml:"schema"`
	InputFormat string `yaml:"input-format"`
	Delimiter   string `yaml:"delimiter"`
	Escape      string `yaml:"escape"`
	// Null is the text of a null field. It is a pointer because "" is a choice.
	Null     *string `yaml:"null"`
	NoHeader bool    `yaml:"no-header"`
	Encoding string  `yaml:"encoding"`
	Timezone string  `yaml:"timezone"`
	// DateOrder is dmy or mdy, for dates such as 01/02/2024.
	DateOrder string `yaml:"date-order"`
	// BadRows is fail, reject, skip or null.
	BadRows string `yaml:"bad-rows"`
	// MaxBadRows is a count such as "100" or a share such as "0.5%".
	MaxBadRows string `yaml:"max-bad-rows"`

	// Layout shapes the one unnamed output, and gives named ones their defaults.
	Layout `yaml:",inline"`
	// Outputs are the named outputs, each in its own subfolder of Output.
	Outputs map[string]NamedOutput `yaml:"outputs"`
	// Partition lists fixed NAME=VALUE folders above the keys.
	Partition []string `yaml:"partition"`
	MaxKeys   int      `yaml:"max-keys"`

	// Mode is error, append, overwrite or replace.
	Mode string `yaml:"mode"`
	// Commit is auto, rename or merge.
	Commit          string `yaml:"commit"`
	Force           bool   `yaml:"force"`
	LoadID          string `yaml:"load-id"`
	NoSuccessMarker bool   `yaml:"no-success-marker"`

	// Speculate is auto, always or off.
	Speculate string `yaml:"speculate"`
	Memory    Size   `yaml:"memory"`
	Workers   int    `yaml:"workers"`
	// SplitSize is the input that one task reads; by default it follows Memory.
	SplitSize Size   `yaml:"split-size"`
	SpillDir  string `yaml:"spill-dir"`

	// Engine is local or yarn, and Queue is YARN's. Hadoop overrides settings
	// of the Hadoop configuration, as -D does.
	Engine string            `yaml:"engine"`
	Queue  string            `yaml:"queue"`
	Hadoop map[string]string `yaml:"hadoop"`

	Keytab    string `yaml:"keytab"`
	Principal string `yaml:"principal"`

	// Mapper, if set, stands between the input and the outputs.
	Mapper Mapper `yaml:"-" json:"-"`
	// MapperTime is the unit of the times that Mapper gets; nanoseconds by default.
	MapperTime schema.TimeUnit `yaml:"-" json:"-"`
	// Stdin is what the input "-" reads; os.Stdin by default.
	Stdin io.Reader `yaml:"-" json:"-"`
	// FS, if set, holds every plain path in place of the local disk.
	FS storage.FS `yaml:"-" json:"-"`
	// Progress, if set, is kept up to date while the job runs.
	Progress *Progress `yaml:"-" json:"-"`
}

// Layout says which rows an output takes and how it stores them.
type Layout struct {
	// Keys name the nested folders: COL, NAME=COL or NAME=date(COL), for example.
	Keys        []string `yaml:"key"`
	Columns     []string `yaml:"columns"`
	Where       string   `yaml:"where"`
	SortBy      []string `yaml:"sort-by"`
	Format      string   `yaml:"format"`
	Compression string   `yaml:"compression"`
	Bloom       []string `yaml:"bloom"`
	DirStyle    string   `yaml:"dir-style"`
	NullKey     string   `yaml:"null-key"`
	FileSize    Size     `yaml:"file-size"`
}

// NamedOutput is one of several tables that a job writes in one pass.
type NamedOutput struct {
	// Folder is the subfolder of Spec.Output; the output's name by default.
	Folder string `yaml:"folder"`
	// Schema describes the batches that a Mapper writes; the input's by default.
	Schema string `yaml:"-"`
	Layout `yaml:",inline"`
}

// Size is a number of bytes. As text it takes binary suffixes: 256M is 256 MiB.
type Size int64
