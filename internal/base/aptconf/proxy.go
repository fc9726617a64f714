package aptconf

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// Proxy returns a function for http.Transport.Proxy that chooses as apt does:
// the host's own setting, then the scheme's, then the environment's.
func Proxy(ctx context.Context) (func(*http.Request) (*url.URL, error), error) {
	out, err := run(ctx, "apt-config", "dump", "--format", "%f=%v%n", "Acquire")
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		key, value, _ := strings.Cut(line, "=")
		settings[strings.ToLower(key)] = value
	}
	return func(request *http.Request) (*url.URL, error) {
		// apt's https settings default to its http ones.
		own, plain := "acquire::"+request.URL.Scheme+"::proxy", "acquire::http::proxy"
		host := "::" + strings.ToLower(request.URL.Hostname())
		for _, key := range []string{own + host, plain + host, own, plain} {
			switch value := settings[key]; value {
			case "":
			case "DIRECT", "false":
				return nil, nil
			default:
				proxy, err := url.Parse(value)
				if err != nil || proxy.Host == "" {
					return nil, errors.New("apt's setting " + key + " is not a URL")
				}
				return proxy, nil
			}
		}
		return http.ProxyFromEnvironment(request)
	}, nil
}
