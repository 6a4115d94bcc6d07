package e2e

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"regexp"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A pageClient makes the requests that the page's buttons make.
type pageClient struct {
	t               *testing.T
	address, origin string
}

var pageAddress = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/\w+/`)

// page starts `mcpdelta ui` on first use.
func (b *gateBench) page() *pageClient {
	if b.ui != nil {
		return b.ui
	}
	cmd := b.Command("ui", "--no-open")
	out, err := cmd.StdoutPipe()
	testkit.Must(b.t, err)
	testkit.Must(b.t, cmd.Start())
	b.t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if found := pageAddress.FindStringSubmatch(lines.Text()); found != nil {
			b.ui = &pageClient{b.t, found[0], found[1]}
			return b.ui
		}
	}
	b.t.Fatal("mcpdelta ui printed no address")
	return nil
}

func (p *pageClient) try(method, route string, body *value.Object) (status int, text string) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.address+"api/"+route, bytes.NewReader(value.Marshal(body.Copy())))
	testkit.Must(p.t, err)
	request.Header.Set("Origin", p.origin)
	response, err := http.DefaultClient.Do(request)
	testkit.Must(p.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	testkit.Must(p.t, err)
	return response.StatusCode, string(data)
}

func (p *pageClient) send(method, route string, body *value.Object) *value.Object {
	p.t.Helper()
	status, text := p.try(method, route, body)
	if status != http.StatusOK {
		p.t.Fatalf("%s %s: %d %s", method, route, status, text)
	}
	answer, err := value.ParseObject([]byte(text))
	testkit.Must(p.t, err)
	return answer
}

func (p *pageClient) get(route string) *value.Object {
	p.t.Helper()
	return p.send(http.MethodGet, route, nil)
}

// finish starts a task, and returns its answer.
func (p *pageClient) finish(route string, body *value.Object) *value.Object {
	p.t.Helper()
	job := p.send(http.MethodPost, route, body)
	for !job.Has("answer") {
		job = p.get("jobs/" + job.Str("job"))
	}
	return job.Obj("answer")
}
