// Package githubtest is a local server that answers as GitHub's REST API is documented to.
package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

// Token is the only one that the server accepts.
const Token = "s3cret-for-tests"

// Release is a release, or with only its Tag a tag.
type Release struct {
	Tag        string `json:"tag_name"`
	Draft      bool   `json:"draft"`
	Prerelease bool   `json:"prerelease"`
}

// Repository is what the server has of one.
type Repository struct {
	Releases []Release
	Tags     []string
}

// Status is one that was posted.
type Status struct {
	State       string `json:"state"`
	Context     string `json:"context"`
	Description string `json:"description"`
	TargetURL   string `json:"target_url"`
	// Commit is OWNER/NAME@SHA.
	Commit string `json:"-"`
}

// Server serves the API at its root, and under /api/v3 as an Enterprise server does.
type Server struct {
	URL string

	mu           sync.Mutex
	repositories map[string]Repository
	mishaps      []http.HandlerFunc
	requests     []*http.Request
	statuses     []Status
}

// New starts a server that lasts as long as the test.
func New(t testing.TB, repositories map[string]Repository) *Server {
	s := &Server{repositories: repositories}
	api := http.NewServeMux()
	api.HandleFunc("GET /repos/{owner}/{name}/{list}", s.list)
	api.HandleFunc("POST /repos/{owner}/{name}/statuses/{sha}", s.post)
	both := http.NewServeMux()
	both.Handle("/", api)
	both.Handle("/api/v3/", http.StripPrefix("/api/v3", api))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if mishap := s.note(r); mishap != nil {
			mishap(w, r)
		} else if given := r.Header.Get("Authorization"); given != "" && given != "Bearer "+Token {
			Refuse(http.StatusUnauthorized, "Bad credentials")(w, r)
		} else {
			both.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Next has the next requests answered by these, one each. A nil one answers as usual.
func (s *Server) Next(mishaps ...http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mishaps = mishaps
}

func (s *Server) note(r *http.Request) (mishap http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests = append(s.requests, r); len(s.mishaps) > 0 {
		mishap, s.mishaps = s.mishaps[0], s.mishaps[1:]
	}
	return mishap
}

// Requests lists those so far.
func (s *Server) Requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Statuses lists those that were accepted.
func (s *Server) Statuses() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.statuses)
}

// Refuse answers with an error's body, and with headers given as name, value.
func Refuse(code int, message string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		reply(w, code, map[string]string{"message": message, "documentation_url": "https://docs.github.com/rest"})
	}
}

func reply[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	repository, known := s.repositories[r.PathValue("owner")+"/"+r.PathValue("name")]
	switch list := r.PathValue("list"); {
	case known && list == "releases":
		paged(w, r, repository.Releases)
	case known && list == "tags":
		var tags []map[string]string
		for _, tag := range repository.Tags {
			tags = append(tags, map[string]string{"name": tag})
		}
		paged(w, r, tags)
	default:
		Refuse(http.StatusNotFound, "Not Found")(w, r)
	}
}

func paged[T any](w http.ResponseWriter, r *http.Request, all []T) {
	size, err := strconv.Atoi(r.FormValue("per_page"))
	if size = min(size, 100); err != nil {
		size = 30
	}
	page, _ := strconv.Atoi(r.FormValue("page"))
	page = max(page, 1)
	if page*size < len(all) {
		link := func(page int, relation string) string {
			return fmt.Sprintf(`<http://%s%s?per_page=%d&page=%d>; rel=%q`, r.Host, r.URL.Path, size, page, relation)
		}
		w.Header().Set("Link", link(page+1, "next")+", "+link((len(all)+size-1)/size, "last"))
	}
	reply(w, http.StatusOK, append([]T{}, all[min((page-1)*size, len(all)):min(page*size, len(all))]...))
}

func (s *Server) post(w http.ResponseWriter, r *http.Request) {
	status := Status{Commit: r.PathValue("owner") + "/" + r.PathValue("name") + "@" + r.PathValue("sha")}
	err := json.NewDecoder(r.Body).Decode(&status)
	switch {
	case r.Header.Get("Authorization") == "":
		Refuse(http.StatusUnauthorized, "Requires authentication")(w, r)
	case err != nil, !slices.Contains([]string{"error", "failure", "pending", "success"}, status.State),
		utf8.RuneCountInString(status.Description) > 140, strings.ContainsFunc(status.Description, func(r rune) bool { return r > 0xffff }):
		Refuse(http.StatusUnprocessableEntity, "Validation Failed")(w, r)
	default:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.statuses = append(s.statuses, status)
		reply(w, http.StatusCreated, status)
	}
}
