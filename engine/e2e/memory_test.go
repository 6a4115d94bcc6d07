package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

// A typeScriptClient is the official TypeScript SDK's client on `mcpdelta serve`.
type typeScriptClient struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func newTypeScriptClient(t *testing.T, home *testkit.Home) *typeScriptClient {
	t.Helper()
	script := testkit.NodeScript(t, "testdata/client.mjs")
	cmd := exec.Command(testkit.Program(t, "node"), script, testkit.Binary(t), "serve")
	var stderr bytes.Buffer
	cmd.Env, cmd.Dir, cmd.Stderr = home.Env, home.Work, &stderr
	in, err := cmd.StdinPipe()
	testkit.Must(t, err)
	out, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = in.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("the client: %v\n%s", err, &stderr)
		}
	})
	return &typeScriptClient{t, in, bufio.NewReader(out)}
}

// call returns a tool's text, which must be an error exactly if wantError is set.
func (c *typeScriptClient) call(wantError bool, tool string, pairs ...any) string {
	c.t.Helper()
	_, err := fmt.Fprintln(c.in, value.Of("name", tool, "arguments", value.Of(pairs...)))
	testkit.Must(c.t, err)
	line, err := c.out.ReadBytes('\n')
	testkit.Must(c.t, err)
	result, err := value.ParseObject(line)
	testkit.Must(c.t, err)
	text, _ := value.At(result, "content", "0", "text")
	if isError := result.Get("isError") == true; isError != wantError {
		c.t.Fatalf("%s: isError is %v:\n%s", tool, isError, text)
	}
	return value.Text(text)
}

// wantGraph checks the memory server's own file. The order of its lines means nothing.
func wantGraph(t *testing.T, file string, want ...string) {
	t.Helper()
	data, err := os.ReadFile(file)
	testkit.Must(t, err)
	var got []string
	for line := range strings.Lines(string(data)) {
		o, err := value.ParseObject([]byte(line))
		testkit.Must(t, err)
		if o.Str("type") == "entity" {
			got = append(got, fmt.Sprintf("%s (%s) %s", o.Str("name"), o.Str("entityType"), value.Marshal(o.Get("observations"))))
		} else {
			got = append(got, o.Str("from")+" "+o.Str("relationType")+" "+o.Str("to"))
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("the server's file holds\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func TestTheTypeScriptClientOnTheRealMemoryServer(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	file := home.Memory("memory")
	home.Set("memory", "mode", "auto")
	const ana = `Ana (person) ["was here first"]`
	testkit.Must(t, os.WriteFile(file, []byte(`{"type":"entity","name":"Ana","entityType":"person","observations":["was here first"]}`), 0o600))
	client := newTypeScriptClient(t, home)
	apply := func(code string) string {
		t.Helper()
		text := client.call(false, "delta", "code", code)
		testkit.Contains(t, text, "read back ✓")
		return testkit.TaskID(t, text)
	}

	// Creating a name that exists is refused, so that no undo can delete it.
	refusal := client.call(true, "delta", "code", `await memory.entity.create({ name: "Ana", entityType: "robot", observations: [] })`)
	testkit.Contains(t, refusal, "Ana", "exists", "Nothing changed")
	wantGraph(t, file, ana)

	create := apply(`
		for (const name of ["Bo", "Chen"]) await memory.entity.create({ name, entityType: "person", observations: ["new", "likes tea"] });
		await memory.relation.create({ from: "Ana", to: "Bo", relationType: "knows" });
		await memory.relation.create({ from: "Bo", to: "Chen", relationType: "manages" });
		await memory.relation.create({ from: "Chen", to: "Ana", relationType: "trusts" });`)
	created := []string{ana, `Bo (person) ["new","likes tea"]`, `Chen (person) ["new","likes tea"]`, "Ana knows Bo", "Bo manages Chen", "Chen trusts Ana"}
	wantGraph(t, file, created...)

	// Bo's delete takes two relations with it.
	change := apply(`
		(await memory.entity.get("Ana")).observations.push("moved to Porto");
		(await memory.entity.get("Chen")).observations.splice(1, 1);
		await memory.entity.delete("Bo");`)
	changed := []string{`Ana (person) ["was here first","moved to Porto"]`, `Chen (person) ["new"]`, "Chen trusts Ana"}
	wantGraph(t, file, changed...)

	// The tool itself skips a name that exists. Undo deletes only what it made.
	asIs := testkit.TaskID(t, client.call(false, "delta", "code", `await memory.create_entities({ entities: [
		{ name: "Ana", entityType: "robot", observations: [] }, { name: "Dara", entityType: "person", observations: [] }] })`))
	wantGraph(t, file, append([]string{`Dara (person) []`}, changed...)...)

	for _, undo := range []struct {
		task string
		want []string
	}{{asIs, changed}, {change, created}, {create, []string{ana}}} {
		testkit.Contains(t, client.call(false, "delta_apply", "undo", undo.task), "✓")
		wantGraph(t, file, undo.want...)
	}
	home.History("fsck", "--strict")
}
