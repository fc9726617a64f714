package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	// cleanupTimeout is how long an agent may take to clean up before it counts as lost.
	cleanupTimeout   = killTimeout + 5*time.Second
	maxPreambleBytes = 1 << 20
)

// Client is the driver's end of an agent's stream. Its methods may be called concurrently.
type Client struct {
	Host Host

	outbox chan frame
	// alive ends, with the reason, when the stream does.
	alive       context.Context
	fail        context.CancelCauseFunc
	closeStream func() error
	// byeResult is the agent's account of its cleaning up.
	byeResult chan error

	mu          sync.Mutex
	channels    map[uint32]*channel
	lastChannel uint32
}

// Connect waits for an agent to send its banner on stream, skipping what a login shell
// or a kernel printed first. It owns the stream, and closes it if it fails.
// Closing the stream must interrupt its Read and Write.
func Connect(ctx context.Context, stream io.ReadWriteCloser) (*Client, error) {
	c := &Client{
		outbox: make(chan frame, 4), closeStream: sync.OnceValue(stream.Close),
		byeResult: make(chan error, 1), channels: map[uint32]*channel{},
	}
	in := bufio.NewReaderSize(stream, chunkBytes)
	keep := context.AfterFunc(ctx, func() { _ = c.closeStream() })
	err := c.readHello(in)
	if !keep() {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = c.closeStream()
		return nil, err
	}
	c.alive, c.fail = context.WithCancelCause(context.Background())
	context.AfterFunc(c.alive, func() { _ = c.closeStream() })
	go c.read(in)
	go c.write(&sender{w: stream})
	return c, nil
}

// SkipTo reads up to a line that starts with prefix, and returns the rest of that line.
func SkipTo(in *bufio.Reader, prefix string) (string, error) {
	for skipped := 0; skipped < maxPreambleBytes; {
		line, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
		if rest, found := strings.CutPrefix(string(line), prefix); found {
			return strings.TrimSpace(rest), nil
		}
		skipped += len(line)
	}
	return "", fmt.Errorf("the host printed over %d MiB before it answered; make its login scripts print less", maxPreambleBytes>>20)
}

func (c *Client) readHello(in *bufio.Reader) error {
	theirs, err := SkipTo(in, banner)
	if err != nil {
		return err
	}
	if theirs != version {
		return fmt.Errorf("mpiprobe speaks protocol %q and this mpiport speaks %q; take both from one release", theirs, version)
	}
	hello, err := readFrame(in)
	if err != nil {
		return err
	}
	return json.Unmarshal(hello.data, &c.Host)
}

func (c *Client) read(in io.Reader) {
	for {
		f, err := readFrame(in)
		if err != nil {
			c.fail(fmt.Errorf("lost the connection: %w", err))
			return
		}
		if f.kind == kindBye {
			_, err := parseResult(f.data)
			c.byeResult <- err
			c.fail(errors.New("the agent was told to stop"))
			return
		}
		c.mu.Lock()
		ch := c.channels[f.channel]
		c.mu.Unlock()
		if ch != nil {
			select {
			case ch.inbox <- f:
			case <-ch.closed:
			}
		}
	}
}

func (c *Client) write(out *sender) {
	for {
		select {
		case f := <-c.outbox:
			out.send(f)
		case <-c.alive.Done():
			return
		}
	}
}

func (c *Client) send(ctx context.Context, f frame) error {
	if len(f.data) > maxDataBytes {
		return fmt.Errorf("a command or its environment is over %d MiB", maxDataBytes>>20)
	}
	select {
	case c.outbox <- f:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.alive.Done():
		return c.Err()
	}
}

// Err says why the stream has ended, or is nil while it lasts.
func (c *Client) Err() error { return context.Cause(c.alive) }

// failAfterTimeout gives up on the agent unless the returned function is called in time.
func (c *Client) failAfterTimeout() (cancel func() bool) {
	return time.AfterFunc(cleanupTimeout, func() {
		c.fail(fmt.Errorf("the host has not answered for %v", cleanupTimeout))
	}).Stop
}

// Close ends the agent's jobs, has it remove the directories it was sent, and closes the stream.
func (c *Client) Close() error {
	defer c.failAfterTimeout()()
	_ = c.send(context.Background(), frame{kind: kindBye})
	<-c.alive.Done()
	err := c.closeStream()
	select {
	case err = <-c.byeResult:
	default:
	}
	return err
}

// channel is one job or request.
type channel struct {
	client *Client
	id     uint32
	inbox  chan frame
	closed chan struct{}
}

func (c *Client) openChannel() *channel {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastChannel++
	ch := &channel{client: c, id: c.lastChannel, inbox: make(chan frame, 16), closed: make(chan struct{})}
	c.channels[ch.id] = ch
	return ch
}

func (ch *channel) close() {
	ch.client.mu.Lock()
	defer ch.client.mu.Unlock()
	delete(ch.client.channels, ch.id)
	close(ch.closed)
}

func (ch *channel) send(ctx context.Context, k kind, item uint32, data []byte) error {
	return ch.client.send(ctx, frame{kind: k, channel: ch.id, item: item, data: data})
}

func (ch *channel) next(ctx context.Context) (frame, error) {
	select {
	case f := <-ch.inbox:
		return f, nil
	case <-ctx.Done():
		return frame{}, context.Cause(ctx)
	case <-ch.client.alive.Done():
		if len(ch.inbox) > 0 {
			return <-ch.inbox, nil
		}
		return frame{}, ch.client.Err()
	}
}

func (ch *channel) result(ctx context.Context) (string, error) {
	f, err := ch.next(ctx)
	if err != nil {
		return "", err
	}
	return parseResult(f.data)
}
