package agent

import (
	"context"
	"encoding/json"
	"io"
	"os"
)

// inputWindow is how many pieces of a command's input may be under way. So the reaper never waits for a command that does not read.
const inputWindow = 8

// forward sends a command its input and its terminal's sizes, until ctx ends. A read that is under way then is left to end by itself.
func (s *Session) forward(ctx context.Context, item uint32, run *started) {
	if run.Terminal != nil {
		go func() {
			for {
				select {
				case size := <-run.Terminal.Resized:
					_ = s.channel.send(ctx, kindResize, item, encode(size)) // Run learns of a lost stream.
				case <-ctx.Done():
					return
				}
			}
		}()
	}
	if run.Stdin == nil {
		return
	}
	send := chunkWriter(func(data []byte) error {
		select {
		case run.unread <- struct{}{}:
			return s.channel.send(ctx, kindStdin, item, data)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	go func() {
		_, _ = io.Copy(send, run.Stdin) // Input that cannot be read has ended.
		_ = send(nil)
	}()
}

// feed writes what the driver sends to a command's input. An empty piece ends it.
func (r *reaper) feed(p *process, sink io.WriteCloser) {
	p.input = make(chan []byte, inputWindow)
	r.reading[p.item] = p
	go func() {
		defer sink.Close()
		for data := range p.input {
			if _, err := sink.Write(data); err != nil || len(data) == 0 {
				return
			}
			r.out.send(frame{kind: kindTaken, item: p.item})
		}
	}()
}

func (r *reaper) inputPipe(p *process) (*os.File, error) {
	source, sink, err := os.Pipe()
	if err == nil {
		r.feed(p, sink)
	}
	return source, err
}

// take passes on a frame of input, or a new size.
func (r *reaper) take(f frame) {
	var size Size
	switch p := r.reading[f.item]; {
	case p == nil:
	case f.kind == kindStdin && len(p.input) < cap(p.input):
		p.input <- f.data
	case f.kind == kindResize && p.terminal != nil && json.Unmarshal(f.data, &size) == nil:
		_ = resize(p.terminal, size) // It may have closed.
	}
}
