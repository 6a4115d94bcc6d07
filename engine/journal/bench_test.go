package journal

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"mcpdelta/engine/testkit"
)

// fill adds one-object tasks, many to a commit so that it does not take all day.
// The last hundred are recorded one by one, to leave the packs as real use does.
func fill(b *testing.B, home string, entries int) {
	b.Helper()
	j := open(b, home)
	for n := range entries {
		if e := closing(fmt.Sprint("T-", n)); n >= entries-100 {
			recorded(b, j, e)
		} else if j.queue = append(j.queue, draft{entry: e}); len(j.queue) == 500 {
			must(b, j.Close())
		}
	}
	must(b, j.Close())
}

func ticketKeys(count int) []string {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprint("T-", i)
	}
	return keys
}

// medians times the jobs in turn, so that a busy machine slows them alike.
func medians(rounds int, jobs ...func()) []float64 {
	times := make([][]float64, len(jobs))
	for range rounds {
		for i, job := range jobs {
			start := time.Now()
			job()
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	middle := make([]float64, len(jobs))
	for i := range times {
		slices.Sort(times[i])
		middle[i] = times[i][rounds/2]
	}
	return middle
}

// BenchmarkFlatCost compares a history of 100,000 entries with one of 100.
// Each operation opens the journal anew, as a command does.
func BenchmarkFlatCost(b *testing.B) {
	small, large := b.TempDir(), b.TempDir()
	fill(b, small, 100)
	fill(b, large, 100_000)
	packs, _ := filepath.Glob(filepath.Join(large, "history/objects/pack/*.pack"))
	b.Logf("%d packs; bytes on disk for each task: %d of 100, %d of 100,000", len(packs), diskUse(b, small)/100, diskUse(b, large)/100_000)
	oldest := map[string]string{}
	for _, home := range []string{small, large} {
		lines := listed(b, open(b, home), Query{})
		oldest[home] = lines[len(lines)-1].ID
	}
	for _, op := range []struct {
		name string
		run  func(j *Journal, home string)
	}{
		{"journal", func(j *Journal, _ string) { listed(b, j, Query{Limit: 20}) }},
		{"task", func(j *Journal, home string) { _, err := j.MaskedTask(oldest[home]); must(b, err) }},
		{"record", func(j *Journal, _ string) { recorded(b, j, closing("T-1")); must(b, j.Close()) }},
	} {
		ms := medians(101, func() { op.run(open(b, small), small) }, func() { op.run(open(b, large), large) })
		b.Logf("%-8s %.2f ms at 100, %.2f ms at 100,000", op.name, ms[0], ms[1])
		b.ReportMetric(ms[1]/ms[0], op.name+"-ratio")
	}
	command := func(home string, args ...string) func() {
		h := testkit.NewHome(b)
		h.Env = append(h.Env, "MCPDELTA_HOME="+home)
		return func() { h.OK(args...) }
	}
	wide := recorded(b, open(b, large), closing(ticketKeys(2000)...)).ID
	ms := medians(31, command(large, "version"), command(large, "show", oldest[large]), command(small, "journal"), command(large, "journal"), command(large, "show", wide))
	b.Logf("show of 2,000 objects: %.1f ms", ms[4])
	b.Logf("commands: version %.1f ms, show at 100,000 %.1f ms, journal %.1f ms at 100 and %.1f ms at 100,000", ms[0], ms[1], ms[2], ms[3])
	b.ReportMetric(ms[1]/ms[0], "show/version")
}

// BenchmarkLargeTask compares recording one task of 2,000 objects with 30 tasks of one.
func BenchmarkLargeTask(b *testing.B) {
	j := open(b, b.TempDir())
	large := closing(ticketKeys(2000)...)
	for b.Loop() {
		ms := medians(9, func() {
			large.ID = NewID()
			recorded(b, j, large)
		}, func() {
			for range 30 {
				recorded(b, j, closing("T-1"))
			}
		})
		b.ReportMetric(ms[0], "large-ms")
		b.ReportMetric(ms[1], "thirty-ms")
		b.ReportMetric(ms[0]/ms[1], "ratio")
	}
}

// BenchmarkManySecrets records a task beside 100 stored secrets, 10,000 and 100,000, as a new process does.
func BenchmarkManySecrets(b *testing.B) {
	var jobs []func()
	for _, count := range []int{100, 10_000, 100_000} {
		home := b.TempDir()
		for from := 0; from < count; from += 2000 {
			recorded(b, open(b, home), withSecrets(from, min(count, 2000)))
		}
		jobs = append(jobs, func() { recorded(b, open(b, home), withSecrets(count, 1)) })
	}
	for b.Loop() {
		ms := medians(11, jobs...)
		b.Logf("%.1f ms at 100 secrets, %.1f ms at 10,000, %.1f ms at 100,000", ms[0], ms[1], ms[2])
	}
}

// BenchmarkPrune compares compacting 20,000 tasks, and pruning the oldest of them, with verifying them.
func BenchmarkPrune(b *testing.B) {
	home := b.TempDir()
	fill(b, home, 20_000)
	j := open(b, home)
	lines := listed(b, j, Query{})
	for b.Loop() {
		oldest := lines[len(lines)-1].ID
		lines = lines[:len(lines)-1]
		ms := medians(1,
			func() { _, err := j.Verify(); must(b, err) },
			func() { must(b, j.Compact(b.Context())) },
			func() { must(b, prune(b.Context(), j, Selection{IDs: []string{oldest}})) },
		)
		b.Logf("verify %.0f ms, compact %.0f ms, prune %.0f ms", ms[0], ms[1], ms[2])
		b.ReportMetric(ms[1]/ms[0], "compact/verify")
		b.ReportMetric(ms[2]/ms[0], "prune/verify")
	}
}
