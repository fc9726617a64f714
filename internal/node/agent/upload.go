package agent

import (
	"bufio"
	"context"
	"errors"
	"fmt"
)

func (c *Client) ask(ctx context.Context, k kind, data []byte) (string, error) {
	ch := c.openChannel()
	defer ch.close()
	if err := ch.send(ctx, k, 0, data); err != nil {
		return "", err
	}
	return ch.result(ctx)
}

// Sees reports whether the host has, at the same path, the directory with this Fingerprint.
func (c *Client) Sees(ctx context.Context, dir, fingerprint string) (bool, error) {
	theirs, err := c.ask(ctx, kindFingerprint, []byte(dir))
	if err != nil {
		return false, errors.Join(context.Cause(ctx), c.Err()) // Any other error means that it has none.
	}
	return theirs == fingerprint, nil
}

// Link makes a symbolic link on the host, which lasts as long as the agent.
func (c *Client) Link(ctx context.Context, target, path string) error {
	_, err := c.ask(ctx, kindLink, joinWords(target, path))
	return err
}

// Upload copies a local directory to a new one on the host, which lasts as long as the agent.
func (c *Client) Upload(ctx context.Context, dir, to string) error {
	if err := c.upload(ctx, dir, to); err != nil {
		return fmt.Errorf("copy %s to %s: %w", dir, to, err)
	}
	return nil
}

func (c *Client) upload(ctx context.Context, dir, to string) error {
	entries, err := listDir(dir)
	if err != nil {
		return err
	}
	ch := c.openChannel()
	defer ch.close()
	if err := ch.send(ctx, kindReceive, 0, []byte(to)); err != nil {
		return err
	}
	answered := errors.New("the host needs no more")
	out := bufio.NewWriterSize(chunkWriter(func(data []byte) error {
		if len(ch.inbox) > 0 {
			return answered
		}
		return ch.send(ctx, kindData, 0, data)
	}), chunkBytes)
	if err = pack(out, dir, entries); err == nil {
		err = out.Flush()
	}
	_ = ch.send(ctx, kindEnd, 0, nil)
	if err == nil || errors.Is(err, answered) {
		_, err = ch.result(ctx)
	}
	return err
}
