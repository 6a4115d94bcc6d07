package program

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"mcpdelta/engine/value"
)

// A placeholder that is made into text leaves its token there. This file keeps
// a program from working on that token as if it were the real value.

// tokensIn returns the placeholders in text, in order.
func (r *run) tokensIn(text string) (found []placeholder) {
	_, _ = r.job.Pending.Resolve(text, func(slot int, path []string) (any, error) { // the host refuses a mangled one
		found = append(found, placeholder{slot: slot, path: path, token: r.job.Pending.Token(slot, path...)})
		return "", nil
	})
	return found
}

// addedTo reports whether text is what arithmetic left: a token that was an
// operand of +, beside a number or another token. JavaScript does not tell an
// operand what the other one is, so `r.count + 1` and `"#" + r.id` both give
// text, and the first would be sent as "71" where 8 was meant.
func (r *run) addedTo(text string) (place, bool) {
	if len(r.placeholders.added) == 0 {
		return place{}, false
	}
	const digits = "0123456789"
	for _, p := range r.tokensIn(text) {
		at, added := r.placeholders.added[p.token]
		before, after, _ := strings.Cut(text, p.token)
		_, notNumber := strconv.ParseFloat(before+after, 64)
		if added && (notNumber == nil || strings.TrimRight(before, digits) != before || strings.TrimLeft(after, digits) != after ||
			strings.HasPrefix(after, "{{"+string(r.job.Pending))) {
			return at, true
		}
	}
	return place{}, false
}

// settled returns text with the tokens that a commit has answered replaced. The others are left to the host.
func (r *run) settled(text string) any {
	out, err := r.job.Pending.Resolve(text, func(slot int, path []string) (any, error) {
		if answer, ok := r.placeholders.answers[slot]; ok {
			if part, ok := value.At(answer, path...); ok {
				return part, nil
			}
		}
		return r.job.Pending.Token(slot, path...), nil
	})
	if err != nil {
		return text
	}
	return out
}

// tokensToJS returns what the program sees of a text that holds tokens.
func (r *run) tokensToJS(text string) goja.Value {
	if found := r.tokensIn(text); len(found) == 1 && found[0].token == text {
		return r.placeholder(found[0].slot, found[0].path)
	}
	r.guardText()
	return r.stringToJS(value.Text(r.settled(text)))
}

// The methods of a string that could damage a token. The first kind works on
// every character. The second is harmless where it leaves each token whole.
var (
	alteringMethods = []string{"toUpperCase", "toLowerCase", "toLocaleUpperCase", "toLocaleLowerCase", "padStart", "padEnd", "at", "charAt"}
	cuttingMethods  = []string{"slice", "substring", "substr", "split", "replace", "replaceAll", "match"}
)

// guardText makes those methods throw, or else `T ${made.id}`.slice(0, 4) would
// send "T {{". Until a token is in some text, they stay as fast as they are.
func (r *run) guardText() {
	if r.placeholders.guarded {
		return
	}
	r.placeholders.guarded = true
	proto := r.rt.ToValue("").ToObject(r.rt).Prototype()
	for _, name := range slices.Concat(alteringMethods, cuttingMethods) {
		own := proto.Get(name)
		define(proto, name, r.native(func(in goja.FunctionCall) goja.Value { return r.guarded(name, own, in) }))
	}
}

func (r *run) guarded(name string, method goja.Value, in goja.FunctionCall) goja.Value {
	this, isText := in.This.(goja.String)
	if !isText || !r.job.Pending.In(this.String()) {
		return r.invoke(method, in.This, in.Arguments...)
	}
	text := value.Text(r.settled(stringFromJS(this)))
	result := r.invoke(method, r.stringToJS(text), in.Arguments...)
	damaged := func(p placeholder) bool {
		return p.token == text || slices.Contains(alteringMethods, name) || !strings.Contains(result.String(), p.token)
	}
	if slices.ContainsFunc(r.tokensIn(text), damaged) {
		r.throw("this text holds the result of a write that has not run yet: ."+name+"() cannot run on it", fixByCommitting)
	}
	return result
}
