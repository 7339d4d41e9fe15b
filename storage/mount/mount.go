// Package mount turns a path or a URL, as a user writes it, into a file system
// and an absolute name on it.
package mount

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"orcfan/storage"
	"orcfan/storage/hdfs"
	"orcfan/storage/hdfs/hadoopconf"
	"orcfan/storage/local"
)

// Options say how to reach the file systems.
type Options struct {
	// Keytab and Principal log in to Kerberos, in place of the ticket cache.
	Keytab, Principal string
	// Hadoop overrides settings of the Hadoop configuration, as -D does.
	Hadoop map[string]string
	// Local, if set, replaces the local disk. Relative paths start at its root.
	Local storage.FS
	// Notify, if set, is told when work has to wait for a NameNode.
	Notify func(message string)
}

// Table connects to each cluster once. It is safe for concurrent use.
type Table struct {
	options Options
	local   storage.FS
	config  func() (*hadoopconf.Config, error)

	mu       sync.Mutex
	clusters map[string]*hdfs.FS
}

// New returns a Table. It reads no configuration until a URL needs one.
func New(options Options) *Table {
	t := &Table{options: options, local: options.Local, clusters: map[string]*hdfs.FS{}}
	if t.local == nil {
		t.local = local.New()
	}
	t.config = sync.OnceValues(func() (*hadoopconf.Config, error) { return hadoopconf.Load(options.Hadoop) })
	return t
}

// Config returns the Hadoop configuration of this machine, with the overrides.
func (t *Table) Config() (*hadoopconf.Config, error) { return t.config() }

// Resolve returns the file system that holds url, and the name on it. A path is
// taken as typed: %, ? and # have no meaning in it. The file system belongs to
// the Table, and is the same value for every URL of one cluster.
func (t *Table) Resolve(ctx context.Context, url string) (storage.FS, string, error) {
	if IsLocal(url) {
		name, err := t.localName(url)
		if err != nil {
			return nil, "", err
		}
		return t.local, name, nil
	}
	cluster, name, err := t.Locate(url)
	if err != nil {
		return nil, "", err
	}
	fsys, err := t.Connect(ctx, cluster)
	if err != nil {
		return nil, "", err
	}
	return fsys, name, nil
}

// RealName returns a name with its symbolic links followed, as far as they can be.
func (t *Table) RealName(fsys storage.FS, name string) string {
	if fsys == t.local && t.options.Local == nil {
		if target, err := filepath.EvalSymlinks(name); err == nil {
			return target
		}
	}
	return name
}

// IsLocal reports whether url is a plain path or a file:// URL.
func IsLocal(url string) bool {
	scheme, _, _ := split(url)
	return scheme == "" || scheme == "file"
}

// Locate finds the cluster that holds url, and the name on it, without connecting.
func (t *Table) Locate(url string) (hadoopconf.Cluster, string, error) {
	scheme, authority, name := split(url)
	if scheme != "hdfs" && scheme != "viewfs" {
		return hadoopconf.Cluster{}, "", fmt.Errorf("%s: %s:// is not supported; use hdfs://, viewfs://, file:// or a local path", url, scheme)
	}
	config, err := t.config()
	if err != nil {
		return hadoopconf.Cluster{}, "", err
	}
	cluster, name, err := config.Locate(scheme, authority, path.Clean("/"+name))
	if err != nil {
		return hadoopconf.Cluster{}, "", fmt.Errorf("%s: %w", url, err)
	}
	return cluster, name, nil
}

// Connect returns the Table's connection to a cluster, logging in if it has none.
func (t *Table) Connect(ctx context.Context, cluster hadoopconf.Cluster) (*hdfs.FS, error) {
	config, err := t.config()
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if fsys, ok := t.clusters[cluster.Name]; ok {
		return fsys, nil
	}
	fsys, err := hdfs.Connect(ctx, config, cluster, hdfs.Options{
		Keytab: t.options.Keytab, Principal: t.options.Principal, Notify: t.options.Notify,
	})
	if err == nil {
		t.clusters[cluster.Name] = fsys
	}
	return fsys, err
}

// HasKMS reports whether any cluster that the Table has connected to can have encryption zones.
func (t *Table) HasKMS() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(t.clusters)), func(fsys *hdfs.FS) bool { return fsys.Settings().KMS })
}

// Close closes every file system that the Table opened.
func (t *Table) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var errs []error
	for _, fsys := range t.clusters {
		errs = append(errs, fsys.Close())
	}
	clear(t.clusters)
	if t.options.Local == nil {
		errs = append(errs, t.local.Close())
	}
	return errors.Join(errs...)
}

func (t *Table) localName(url string) (string, error) {
	scheme, authority, name := split(url)
	switch {
	case url == "":
		return "", errors.New("a path is empty")
	case authority != "" && authority != "localhost":
		return "", fmt.Errorf("%s: a local URL has three slashes, as in file:///%s%s", url, authority, name)
	case scheme != "" || t.options.Local != nil:
		return path.Clean("/" + name), nil
	}
	return filepath.Abs(name)
}

// urlStart matches "scheme://authority", or Hadoop's short form "hdfs:/path".
var urlStart = regexp.MustCompile(`^(?:([a-zA-Z][a-zA-Z0-9+.-]*)://([^/]*)|((?i:hdfs|viewfs|file)):/)`)

// split cuts a URL into its parts, decoding nothing. A plain path has no scheme.
func split(url string) (scheme, authority, name string) {
	m := urlStart.FindStringSubmatch(url)
	if m == nil {
		return "", "", url
	}
	return strings.ToLower(m[1] + m[3]), m[2], url[len(m[0]):]
}
