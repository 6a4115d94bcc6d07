package bench

import (
	"math"
	"sync"
	"testing"

	"github.com/tiktoken-go/tokenizer"

	"mcpdelta/engine/testkit"
)

var encoding = sync.OnceValues(func() (tokenizer.Codec, error) { return tokenizer.Get(tokenizer.O200kBase) })

func tokens(tb testing.TB, text string) int {
	tb.Helper()
	codec, err := encoding()
	testkit.Must(tb, err)
	count, err := codec.Count(text)
	testkit.Must(tb, err)
	return count
}

// An exchange is what the model wrote in one turn, and what came back, in tokens.
type exchange struct{ written, answered int }

// A conversation is a whole chat, in tokens.
type conversation struct {
	upFront   int // the instructions and the tools
	prompt    int
	exchanges []exchange
}

// tokens adds up, for each turn, all that the model reads and all that it writes.
func (c conversation) tokens() float64 {
	sum, context := 0, c.upFront+c.prompt
	for _, e := range c.exchanges {
		sum += context + e.written
		context += e.written + e.answered
	}
	return float64(sum)
}

const (
	systemPrompt = 15000 // tokens

	// In dollars for a million tokens.
	cacheReadPrice  = 0.30
	cacheWritePrice = 3.75
	outputPrice     = 15.0
)

// cents is the cost in an app with a system prompt and a cache. That prompt and the
// tools are cached already, and each turn adds to the cache what is new since the last.
func (c conversation) cents() float64 {
	cached, fresh, sum := systemPrompt+c.upFront, c.prompt, 0.0
	for _, e := range c.exchanges {
		sum += float64(cached)*cacheReadPrice + float64(fresh)*cacheWritePrice + float64(e.written)*outputPrice
		cached, fresh = cached+fresh, e.written+e.answered
	}
	return sum / 1e4
}

func TestEveryTurnReadsAllThatCameBefore(t *testing.T) {
	c := conversation{90, 10, []exchange{{10, 1}, {20, 2}, {5, 0}}}
	if got, want := c.tokens(), 110.0+131+138; got != want {
		t.Errorf("got %v tokens, want %v", got, want)
	}
	want := ((15090+15100+15111)*0.30 + (10+11+22)*3.75 + 35*15) / 1e4
	if got := c.cents(); math.Abs(got-want) > 1e-9 {
		t.Errorf("got %v cents, want %v", got, want)
	}
}
