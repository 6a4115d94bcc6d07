package bench

import (
	"fmt"
	"math"
	"os"
	"slices"
	"testing"
)

// A result is one task's conversations: mcpdelta's, and one for each of baselines.
type result struct {
	task
	product conversation
	others  []conversation
}

var baselines = []string{"Direct", "On demand", "Peer", "Peer, ideal search"}

// BenchmarkTokens prints the tables of "Tokens and turns" in docs/benchmarks.md.
func BenchmarkTokens(b *testing.B) {
	b.Setenv("MCPDELTA_TEST_ALL", "1")
	o := newOffice(b)
	direct := o.directChat()
	var results []result
	for _, task := range tasks {
		b.Run(task.name, func(b *testing.B) {
			r := o.replay(task)
			all, onDemand := r.directly(b, direct)
			others := []conversation{all, onDemand}
			if os.Getenv("MCPDELTA_PEER") != "" {
				searched, ideal := r.onPeer(b)
				others = append(others, searched, ideal)
			}
			results = append(results, result{task, r.onProduct(b), others})
			b.ReportMetric(0, "ns/op")
		})
	}
	if results != nil {
		printTasks(results)
		printMeans(results)
	}
}

func printTasks(results []result) {
	fmt.Printf("\nTokens in turns: mcpdelta, then %q\n", baselines)
	for _, r := range results {
		fmt.Print("| ", r.name, " |")
		for _, c := range append([]conversation{r.product}, r.others...) {
			fmt.Printf(" %.0f in %d |", c.tokens(), len(c.exchanges))
		}
		fmt.Println()
	}
}

func printMeans(results []result) {
	questions := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return !r.oneStep })
	turns := func(c conversation) float64 { return float64(len(c.exchanges)) }
	fmt.Printf("\nTimes fewer, as the geometric mean (and range). mcpdelta has %d tokens up front.\n", results[0].product.upFront)
	fmt.Println("| Against | Up front | Tokens | Tokens, one-step questions | Turns | Cost |")
	for i, other := range results[0].others {
		fmt.Printf("| %s | %d | %s | %s | %s | %s |\n", baselines[i], other.upFront, gain(results, i, conversation.tokens),
			gain(questions, i, conversation.tokens), gain(results, i, turns), gain(results, i, conversation.cents))
	}
}

// gain returns how many times more a baseline takes than mcpdelta.
func gain(results []result, baseline int, measure func(conversation) float64) string {
	logs, least, most := 0.0, math.Inf(1), 0.0
	for _, r := range results {
		ratio := measure(r.others[baseline]) / measure(r.product)
		logs += math.Log(ratio)
		least, most = min(least, ratio), max(most, ratio)
	}
	return fmt.Sprintf("%.2f (%.2f to %.2f)", math.Exp(logs/float64(len(results))), least, most)
}
