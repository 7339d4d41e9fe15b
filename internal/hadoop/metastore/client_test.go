package metastore

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"

	"orcfan/internal/hadoop/truststore"
)

// answer gives a call's result. With a nil one the server says that it has no such method.
type answer func(method string, arguments record) record

// standIn serves calls on loopback, over TLS if there is a configuration, and returns its URI.
func standIn(t *testing.T, config *tls.Config, answer answer) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if config != nil {
				conn = tls.Server(conn, config)
			}
			go serve(conn, answer)
		}
	}()
	return "thrift://" + listener.Addr().String()
}

func serve(conn net.Conn, answer answer) {
	defer conn.Close()
	ctx, p := context.Background(), thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(conn), nil)
	for {
		method, _, seq, err := p.ReadMessageBegin(ctx)
		if err != nil {
			return
		}
		arguments, _ := readRecord(ctx, p, 0)
		result, kind := record{}, thrift.REPLY
		if method != "set_ugi" {
			result = answer(method, arguments)
		}
		if result == nil {
			result, kind = record{1: "no such method", 2: int32(thrift.UNKNOWN_METHOD)}, thrift.EXCEPTION
		}
		p.WriteMessageBegin(ctx, method, kind, seq)
		writeValue(ctx, p, result)
		p.Flush(ctx)
	}
}

func succeed(string, record) record { return record{} }

// withSite gives the test a hive-site.xml of names and values, and no other configuration.
func withSite(t *testing.T, settings ...string) {
	dir, text := t.TempDir(), "<configuration>"
	for i := 0; i < len(settings); i += 2 {
		text += "<property><name>" + settings[i] + "</name><value>" + settings[i+1] + "</value></property>"
	}
	must(t, os.WriteFile(filepath.Join(dir, "hive-site.xml"), []byte(text+"</configuration>"), 0o666))
	t.Setenv("HIVE_CONF_DIR", dir)
	t.Setenv("HADOOP_CONF_DIR", dir)
	t.Setenv("ORCFAN_METASTORE", "")
}

func connect(t *testing.T, options Options) *Client {
	c, err := New(options)
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

func TestAnOldServerGetsBackTheFieldsThatWeDoNotKnow(t *testing.T) {
	unknown := record{1: list{isSet: true, of: thrift.DOUBLE, items: []any{1.5}}, 2: mapping{thrift.I64, thrift.BOOL, []any{int64(1)}, []any{true}}}
	column := record{1: "id", 2: "int", 99: int8(3)}
	stored := record{1: "t", 2: "db", 7: record{1: listOf([]record{column}), 7: record{99: "serde"}, 99: int16(4)}, 99: unknown}
	sent := make(chan record, 1)
	withSite(t, "hive.metastore.uris", standIn(t, nil, func(method string, arguments record) record {
		switch method {
		case "get_table": // 2.1 has no get_table_req
			return record{0: stored}
		case "alter_table_with_environment_context":
			sent <- field[record](arguments, 3)
			return record{}
		}
		return nil
	}))
	c := connect(t, Options{})
	table, err := c.Table(t.Context(), Name{"db", "t"})
	must(t, err)
	must(t, c.AlterTable(t.Context(), table))
	got := <-sent
	storage := field[record](got, 7)
	kept := []any{got[99], storage[99], field[record](storage, 7)[99], items[record](storage, 1)[0]}
	if want := []any{unknown, int16(4), "serde", column}; !reflect.DeepEqual(kept, want) {
		t.Errorf("sent back %v, want %v", kept, want)
	}
}

func TestAnEntryThatIsReadDuringAnAlterIsNotTrusted(t *testing.T) {
	entry := func(columns int) record {
		stored := record{1: listOf(slices.Repeat([]record{{1: "c", 2: "int"}}, columns))}
		return record{0: record{1: record{1: "t", 2: "db", 7: stored}}}
	}
	answers := make(chan record, maxTableReads)
	withSite(t, "hive.metastore.uris", standIn(t, nil, func(string, record) record { return <-answers }))
	c := connect(t, Options{})
	for _, columns := range [][]int{{0, 1, 1}, {1}, {0, 2, 2}} {
		for _, n := range columns {
			answers <- entry(n)
		}
		table, err := c.Table(t.Context(), Name{"db", "t"})
		must(t, err)
		wantEqual(t, "the number of columns", len(table.Storage.Columns), columns[len(columns)-1])
		wantEqual(t, "the answers left", len(answers), 0)
	}
	for n := range maxTableReads {
		answers <- entry(n)
	}
	if _, err := c.Table(t.Context(), Name{"db", "t"}); err == nil || !strings.Contains(err.Error(), "try again") {
		t.Errorf("got %v", err)
	}
}

func TestASilentServerIsLeftForTheNext(t *testing.T) {
	silent := standIn(t, nil, func(string, record) record {
		<-t.Context().Done()
		return nil
	})
	working := standIn(t, nil, succeed)
	withSite(t, "metastore.thrift.uris", silent+", "+working, "metastore.client.socket.timeout", "1s", "hive.metastore.connect.retries", "1")
	c := connect(t, Options{})
	must(t, c.CheckDatabase(t.Context(), "db"))
	wantEqual(t, "the address", "thrift://"+c.Session().Address, working)

	c = connect(t, Options{URIs: silent, Overrides: map[string]string{TimeoutSetting: "300ms"}})
	if err := c.CheckDatabase(t.Context(), "db"); !errors.Is(err, errTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestTLSNeedsATrustedCertificate(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate
	web.Close()
	withSite(t, "hive.metastore.uris", standIn(t, web.TLS, succeed), "hive.metastore.use.SSL", "true")
	if err := connect(t, Options{}).CheckDatabase(t.Context(), "db"); err == nil || !strings.Contains(err.Error(), "truststore.path") {
		t.Errorf("got %v", err)
	}
	name := filepath.Join(t.TempDir(), "authority.pem")
	must(t, os.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o666))
	t.Setenv(truststore.PEMVariable, name)
	must(t, connect(t, Options{}).CheckDatabase(t.Context(), "db"))
}

func TestSettingsThatCannotWorkAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"uris", "", "no metastore is named"},
		{"uris", "localhost:9083", "write it like thrift://HOST:9083"},
		{"thrift.framed.transport.enabled", "true", "framed"},
		{"thrift.compact.protocol.enabled", "true", "compact"},
		{"client.thrift.transport.mode", "http", "transport.mode"},
		{"service.discovery.mode", "zookeeper", "--metastore"},
		{"client.socket.timeout", "soon", "write it like 600s"},
	} {
		withSite(t, "hive.metastore.uris", "thrift://localhost")
		if _, err := New(Options{Overrides: map[string]string{"hive.metastore." + c[0]: c[1]}}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s=%s: got %v", c[0], c[1], err)
		}
	}
}

// Whatever can be read is written again so that it reads the same.
func FuzzReply(f *testing.F) {
	encode := func(r record) []byte {
		buffer := thrift.NewTMemoryBuffer()
		writeValue(context.Background(), thrift.NewTBinaryProtocolConf(buffer, nil), r)
		return buffer.Bytes()
	}
	decode := func(data []byte) (record, error) {
		return readRecord(context.Background(), thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportR(bytes.NewReader(data)), nil), 0)
	}
	f.Add(encode((&Table{Keys: []Column{{Name: "k"}}, Parameters: map[string]string{"a": "b"}}).encode()))
	f.Add(bytes.Repeat([]byte{thrift.STRUCT, 0, 1}, 100))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := decode(data)
		if err != nil {
			return
		}
		decodeTable(r).encode()
		decodePartition(r)
		again, err := decode(encode(r))
		if err != nil || !bytes.Equal(encode(again), encode(r)) {
			t.Errorf("%v became %v, %v", r, again, err)
		}
	})
}

func TestAServerThatRefusesManyNamesIsAskedForFewer(t *testing.T) {
	withSite(t)
	for most, want := range map[int]int{200: 1050, 10: 0} {
		c, err := New(Options{URIs: standIn(t, nil, func(_ string, arguments record) record {
			names := items[string](arguments, 3)
			if len(names) > most {
				return record{1: record{1: "Exception thrown when executing query"}}
			}
			return record{0: listOf(make([]record, len(names)))}
		})})
		must(t, err)
		partitions, err := c.Partitions(t.Context(), new(Table), make([]string, 1050))
		c.Close()
		if len(partitions) != want || (err != nil) != (want == 0) {
			t.Errorf("a server that takes %d names gave %d partitions, and %v", most, len(partitions), err)
		}
	}
}
