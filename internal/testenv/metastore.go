package testenv

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
)

// Metastore returns the address in ORCFAN_TEST_METASTORE, and a session of the
// Trino that uses it, whose schema is a new database there. Without that
// variable it starts a cluster, and points the test at it.
func Metastore(t testing.TB) (uri string, trino *TrinoSession) {
	t.Helper()
	Outside(t)
	if os.Getenv("ORCFAN_TEST_METASTORE") == "" || os.Getenv("ORCFAN_TEST_TRINO") == "" {
		StartCluster(t, "--metastore", "3", "--trino").Setenv(t)
	}
	return os.Getenv("ORCFAN_TEST_METASTORE"), trinoAt(t, os.Getenv("ORCFAN_TEST_TRINO"))
}

// A MetastoreRelay stands before a metastore without Kerberos, so that a test can count and break calls.
type MetastoreRelay struct {
	// URI is the relay's own address.
	URI string

	mu    sync.Mutex
	calls []string
	hook  RelayHook
	// refused is a method that the relay answers itself, with an error.
	refused string
}

// A RelayHook sees each call twice: before the server gets it, and when it has
// answered. Calls are numbered from 0. If it returns false, the connection is cut there.
type RelayHook func(number int, method string, answered bool) bool

// NewMetastoreRelay listens on loopback until the test ends.
func NewMetastoreRelay(t testing.TB, uri string) *MetastoreRelay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	r := &MetastoreRelay{URI: "thrift://" + listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client, strings.TrimPrefix(uri, "thrift://"))
		}
	}()
	return r
}

// Reset returns the methods that were called since the last Reset, and sets a hook, which may be nil.
func (r *MetastoreRelay) Reset(hook RelayHook) (calls []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls, r.calls, r.hook = r.calls, nil, hook
	return calls
}

// Refuse answers each call of a method with an error, as a server does that denies it.
func (r *MetastoreRelay) Refuse(method string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refused = method
}

func (r *MetastoreRelay) serve(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	nextRequest, nextReply := thriftMessages(client), thriftMessages(server)
	for {
		method, request, err := nextRequest()
		if err != nil {
			return
		}
		r.mu.Lock()
		number, hook, refused := len(r.calls), r.hook, r.refused
		r.calls = append(r.calls, method)
		r.mu.Unlock()
		if hook != nil && !hook(number, method, false) {
			return
		}
		if method == refused {
			refuse(client, request)
			continue
		}
		server.Write(request)
		_, reply, err := nextReply()
		if err != nil || hook != nil && !hook(number, method, true) {
			return
		}
		client.Write(reply)
	}
}

func refuse(client io.Writer, request []byte) {
	ctx := context.Background()
	method, _, seq, _ := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportR(bytes.NewReader(request)), nil).ReadMessageBegin(ctx)
	p := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportW(client), nil)
	p.WriteMessageBegin(ctx, method, thrift.EXCEPTION, seq)
	thrift.NewTApplicationException(thrift.INTERNAL_ERROR, "not allowed").Write(ctx, p)
	p.Flush(ctx)
}

// thriftMessages returns a function that reads the next message. Each side sends one and then waits.
func thriftMessages(r io.Reader) func() (method string, message []byte, err error) {
	var message bytes.Buffer
	p := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportR(io.TeeReader(r, &message)), nil)
	return func() (string, []byte, error) {
		message.Reset()
		method, _, _, err := p.ReadMessageBegin(context.Background())
		if err == nil {
			err = p.Skip(context.Background(), thrift.STRUCT)
		}
		return method, message.Bytes(), err
	}
}
