package record

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

// This file reads the members by which an object says that one of its texts or lists is not whole.

var (
	// These match, folded, a member's name. The first group that is not empty names what it is about.
	cutFlag    = regexp.MustCompile(`^(?:is)?(\w*?)(?:is|was)?(?:truncated|clipped|trimmed|abridged|cutoff)$|^(?:is)?truncated(\w+)$|^hasmore(\w+)$|^(\w+)hasmore$`)
	lengthName = regexp.MustCompile(`^(?:full|total|original)?(\w+?)(?:full|total|original)?(?:length|chars|size|bytes)$`)
	countName  = regexp.MustCompile(`^(\w+?)(?:totalcount|count|total)$|^(?:total|num)(\w+)$`)
)

// subjectOf returns what a member's name is about, if it has the pattern's form.
func subjectOf(pattern *regexp.Regexp, name string) (subject string, ok bool) {
	if !hasWord(name, "trunc", "clip", "trim", "abridg", "cut", "more", "length", "chars", "size", "bytes", "count", "total", "num") {
		return "", false
	}
	found := pattern.FindStringSubmatch(value.Fold(name))
	if found == nil {
		return "", false
	}
	return strings.Join(found[1:], ""), true
}

// flaggedCut returns the texts of o that a member says are cut short: bodyTruncated,
// truncated_fields, or a body_length past the body's. c is nil unless o is an object or a line of it.
func flaggedCut(c *catalog.Collection, o *value.Object, flag string, set any) (cut []string) {
	switch set := set.(type) {
	case bool:
		if !set && hasWord(flag, "complete") {
			subject := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(value.Fold(flag), "is"), "complete"), "is")
			if isBodyName(subject) && subject != "description" {
				return textsNamed(c, o, subject) // body_complete; a bare complete is a task's
			}
		}
		if !set {
			return nil
		}
		if subject, ok := subjectOf(cutFlag, flag); ok {
			return textsNamed(c, o, subject)
		}
	case []any:
		if hasWord(flag, "truncated") {
			for _, name := range set {
				cut = append(cut, textsNamed(c, o, value.Fold(value.Text(name)))...)
			}
		}
	case value.Number:
		isSize := strings.HasSuffix(flag, "ize") || strings.HasSuffix(flag, "ytes") // it may be that of what a short text points to
		if !isSize && !strings.HasSuffix(flag, "ength") && !strings.HasSuffix(flag, "hars") {
			return nil
		}
		if subject, ok := subjectOf(lengthName, flag); ok {
			return slices.DeleteFunc(textsNamed(c, o, subject), func(name string) bool {
				isShort := isSize && (len(o.Str(name)) < shortestLimit || !strings.Contains(o.Str(name), " "))
				return isShort || set.Float() <= float64(len(o.Str(name))) // no count of its letters is past that of its bytes
			})
		}
	}
	return cut
}

// textsNamed returns the text of o that has that name, folded. With no name, it is the body, or else the longest.
func textsNamed(c *catalog.Collection, o *value.Object, subject string) []string {
	found := ""
	for name := range o.All() {
		meant := value.Fold(name) == subject
		if subject == "" {
			meant = c == nil || name == c.Body || c.Body == "" && c.FieldNamed(name) != nil
		}
		if meant && len(o.Str(name)) > len(o.Str(found)) {
			found = name
		}
	}
	if found == "" && subject == "content" && !o.Has(subject) && len(o.Str("body")) >= shortestLimit {
		found = "body"
	}
	if found == "" {
		return nil
	}
	return []string{found}
}

// saysShort reports whether another member of o says that a list has more: labelsCount, has_more_labels.
func saysShort(o *value.Object, list string) bool {
	one := strings.TrimSuffix(value.Fold(list), "s")
	for name, v := range o.All() {
		if name == list {
			continue
		}
		count, isCount := v.(value.Number)
		pattern := cutFlag
		if isCount && count.Float() > float64(len(o.List(list))) {
			pattern = countName
		} else if v != true {
			continue
		}
		if subject, ok := subjectOf(pattern, name); ok && strings.TrimSuffix(subject, "s") == one {
			return true
		}
	}
	return false
}

// isPageOf reports whether o, a part of an object, is a page of that list with more after it.
func isPageOf(o *value.Object, list string) bool {
	if !slices.ContainsFunc(o.Keys(), func(name string) bool {
		return hasWord(name, "more", "next", "trunc", "incomplete", "partial", "total", "count", "page", "remaining", "omitted", "last", "continu", "pagin", "links", "meta")
	}) {
		return false
	}
	var s signs
	s.read(o, 2) // itself, and a pageInfo
	// A total beside a list is as often a sum, unless the list has a page's name.
	if !slices.Contains(listEnvelopes, value.Fold(list)) && s.size == 0 {
		s.total = 0
	}
	return s.goesOn(len(o.List(list)))
}

// cutFlagName is the flag that an object is given when something beside it says that it is cut.
const cutFlagName = "truncated"

var (
	// aboutName matches, folded, the name of what an answer tells about an object.
	aboutName = regexp.MustCompile(`^(?:meta|metadata|truncation|truncated|pagination|(?:content|body)(?:info|meta))$`)
	// aboutText tells a remark that a server has put in an object from one that the object holds, as a log's entry does.
	aboutText = regexp.MustCompile(`(?i)\b(?:body|content|text|description|response|output|showing)\b`)
	// wholeSizeName is that of a text's size before it was cut.
	wholeSizeName = regexp.MustCompile(`^(?:full|total|original)(?:length|chars|characters)$`)
	// restSizeName is that of what was cut off.
	restSizeName  = regexp.MustCompile(`^(?:omitted|remaining|truncated)(?:length|chars|characters|bytes)$|^(?:chars|characters|bytes)(?:omitted|remaining|truncated)$`)
	shownSizeName = regexp.MustCompile(`^(?:returned|shown)(?:length|chars|characters|bytes)$`)
	goesOnName    = regexp.MustCompile(`^(?:is)?partial$|^hasmore$|^(?:body|content|text)ispreview$`)
)

// isRemark reports whether a folded name is that of a sentence about an answer.
func isRemark(name string) bool {
	return slices.Contains([]string{"note", "notes", "notice", "warning", "warnings", "message", "hint", "info", "text"}, name) || strings.HasPrefix(name, "truncation")
}

// withOuterFlags returns an object with the flags that the rest of its answer holds about it.
func withOuterFlags(c *catalog.Collection, o *value.Object, answer any) *value.Object {
	if o == nil {
		return nil
	}
	flags := &value.Object{}
	if text, isProse := answer.(string); isProse && saysCut(outsideJSON(text)) {
		flags.Set(cutFlagName, true)
	}
	for name, v := range value.AsObject(answer).All() {
		_, isFlag := subjectOf(cutFlag, name)
		switch {
		case isFlag && v == true:
			flags.Set(name, true)
		case c.FieldNamed(name) != nil && o.Has(name) || c.LinesIn(name) != nil:
		case tellsOfCut(c, o, value.Fold(name), v):
			flags.Set(cutFlagName, true)
		}
	}
	for name := range flags.All() {
		if !o.Has(name) {
			o = o.Copy()
			o.Set(name, true)
		}
	}
	return o
}

// tellsOfCut reports whether a member of an answer, with its name folded, says that the text of o is cut.
func tellsOfCut(c *catalog.Collection, o *value.Object, name string, v any) bool {
	switch v := v.(type) {
	case string:
		if v == cutFlagName && name != "title" && name != "name" {
			return true // content_status
		}
		if v != "" && strings.HasPrefix(name, "next") && nextName.MatchString(name) {
			body := textsNamed(c, o, "")
			return body != nil && isLimit(utf8.RuneCountInString(o.Str(body[0])))
		}
		return isRemark(name) && saysCut(v) && (o.Get(name) != v || aboutText.MatchString(v))
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return value.Kind(item) == "string" && tellsOfCut(c, o, name, item) })
	case bool:
		isPage := slices.ContainsFunc(o.Keys(), func(member string) bool { return len(o.List(member)) > 0 })
		goesOn := v && goesOnName.MatchString(name) && !isPage && bodyLength(c, o) >= shortestLimit
		return goesOn || v && strings.HasSuffix(name, "redacted")
	case value.Number:
		if !hasWord(name, "length", "char", "bytes", "chunk") || bodyLength(c, o) < shortestLimit {
			return false
		}
		isWhole := wholeSizeName.MatchString(name) || name == "totalbytes" && slices.ContainsFunc(o.Keys(), func(other string) bool { return shownSizeName.MatchString(value.Fold(other)) })
		if name == "totalchunks" {
			return v.Float() > 1 && (o.Has("chunk") || o.Has("chunk_index") || o.Has("chunkIndex"))
		}
		return isWhole && v.Float() > float64(bodyLength(c, o)) || restSizeName.MatchString(name) && v.Float() > 0
	case *value.Object:
		return aboutName.MatchString(name) && slices.ContainsFunc(v.Keys(), func(inner string) bool {
			_, isFlag := subjectOf(cutFlag, inner)
			return isFlag && v.Get(inner) == true || tellsOfCut(c, o, value.Fold(inner), v.Get(inner))
		})
	}
	return false
}

func bodyLength(c *catalog.Collection, o *value.Object) int {
	if body := textsNamed(c, o, ""); body != nil {
		return len(o.Str(body[0]))
	}
	return 0
}

// outsideJSON returns the words round the JSON object in a text, or "" if it has none.
func outsideJSON(text string) string {
	first, last := strings.Index(text, "{"), strings.LastIndex(text, "}")
	if first < 0 || last < first || !json.Valid([]byte(text[first:last+1])) {
		return ""
	}
	return text[:first] + " " + text[last+1:]
}
