// Package metastore is a client of Hive's metastore, from version 2.1 to 4.
//
// It makes the few calls that orcfan needs, on Thrift's binary protocol, and
// knows nothing of what a table's files hold. A call that gets no answer is
// repeated at the next address, so each method here is safe to apply twice.
package metastore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"orcfan/storage"
)

// Client talks to one metastore. It is safe for concurrent use, and makes one call at a time.
type Client struct {
	config *config
	notify func(message string)
	// lastRead has, by Name, the text of each table's latest entry.
	lastRead sync.Map

	mu   sync.Mutex
	conn *conn // nil until a call needs it
	next int   // the address in use, or the next to try
}

// New reads the configuration. The first call connects.
func New(options Options) (*Client, error) {
	config, err := newConfig(options)
	if err != nil {
		return nil, err
	}
	return &Client{config: config, notify: options.Notify}, nil
}

// URIs returns the metastore's addresses, as Options takes them.
func (c *Client) URIs() string { return "thrift://" + strings.Join(c.config.addresses, ",thrift://") }

// SiteFile returns the hive-site.xml that was read, or "".
func (c *Client) SiteFile() string { return c.config.siteFile }

// Session describes the open connection. It is zero if there is none.
func (c *Client) Session() Session {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn == nil {
		return Session{}
	}
	return c.conn.session
}

// Close ends the connection. A later call opens another.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.disconnect()
}

func (c *Client) disconnect() {
	if c.conn != nil {
		c.conn.socket.Close()
		c.conn = nil
	}
}

// Errors that an *Error may match.
var (
	ErrNotFound = errors.New("it is not in the metastore")
	ErrExists   = errors.New("it is in the metastore already")
)

// Error is the server's refusal of a call.
type Error struct {
	Method, Message string

	kind          error
	unknownMethod bool
}

func (e *Error) Error() string {
	message, _, _ := strings.Cut(e.Message, "\n") // a stack trace may follow
	return fmt.Sprintf("the metastore refused %s: %.1000s", e.Method, message)
}

func (e *Error) Unwrap() error { return e.kind }

// throws gives the meaning of a method's exceptions, by their ids in its result.
type throws map[int16]error

// call returns a method's result struct, whose field 0 is its value.
func (c *Client) call(ctx context.Context, method string, arguments record, exceptions throws) (record, error) {
	result, err := c.callAnyServer(ctx, method, arguments)
	if err != nil {
		return nil, err
	}
	for id := range result {
		if id != 0 {
			return nil, &Error{Method: method, Message: field[string](field[record](result, id), 1), kind: exceptions[id]}
		}
	}
	return result, nil
}

func (c *Client) callAnyServer(ctx context.Context, method string, arguments record) (record, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	addresses := c.config.addresses
	// A server closes idle connections, so the failure of an old one is not held against it.
	if c.conn != nil {
		result, err := c.try(ctx, method, arguments)
		if err == nil || errors.As(err, new(*Error)) {
			return result, err
		}
		if errors.Is(err, errTimeout) {
			c.next = (c.next + 1) % len(addresses)
		}
	}
	for tries := 1; ; tries++ {
		result, err := c.try(ctx, method, arguments)
		if err == nil || errors.As(err, new(*Error)) {
			return result, err
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		err = fmt.Errorf("the metastore at %s: %w", addresses[c.next], err)
		endOfRound := tries%len(addresses) == 0
		if endOfRound && storage.IsPermanent(err) || tries == c.config.rounds*len(addresses) {
			return nil, err
		}
		c.next = (c.next + 1) % len(addresses)
		if c.notify != nil && tries <= len(addresses) {
			c.notify(fmt.Sprintf("%v; trying %s", err, addresses[c.next]))
		}
		if endOfRound {
			select {
			case <-ctx.Done():
			case <-time.After(c.config.retryDelay):
			}
		}
	}
}

// try makes a call once, on the open connection or a new one.
func (c *Client) try(ctx context.Context, method string, arguments record) (_ record, err error) {
	if c.conn == nil {
		if c.conn, err = dial(ctx, c.config, c.config.addresses[c.next]); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, c.config.timeout)
	defer cancel()
	result, err := c.conn.call(ctx, method, arguments)
	if err != nil && !errors.As(err, new(*Error)) {
		c.disconnect()
	}
	return result, err
}
