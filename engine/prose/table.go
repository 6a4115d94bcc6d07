package prose

import (
	"html"
	"regexp"
	"strings"
)

var (
	ruleRow  = regexp.MustCompile(`^\s*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?\s*)?$`)
	pipeCell = regexp.MustCompile(`(?:\\\||[^|])*\|`)

	htmlTable = regexp.MustCompile(`(?is)<table\b.*?</table>`)
	htmlRow   = regexp.MustCompile(`(?is)<tr\b.*?</tr>`)
	htmlCell  = regexp.MustCompile(`(?is)<t[dh]\b[^>]*>(.*?)</t[dh]>`)
	htmlBreak = regexp.MustCompile(`(?i)<br\s*/?>`)
	htmlTag   = regexp.MustCompile(`<[^>]*>`)
)

// markdownCells returns the heading and the rows of the first Markdown table, or nil.
func markdownCells(text string) (rows [][]string) {
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		if !ruleRow.MatchString(lines[i]) || !strings.Contains(lines[i-1], "|") {
			continue
		}
		rows = append(rows, pipeCells(lines[i-1]))
		for _, line := range lines[i+1:] {
			if !strings.Contains(line, "|") {
				break
			}
			rows = append(rows, pipeCells(line))
		}
		break
	}
	return rows
}

func pipeCells(line string) (cells []string) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "|")
	if !strings.HasSuffix(line, "|") || strings.HasSuffix(line, `\|`) {
		line += "|"
	}
	for _, cell := range pipeCell.FindAllString(line, -1) {
		cells = append(cells, strings.ReplaceAll(strings.TrimSuffix(cell, "|"), `\|`, "|"))
	}
	return cells
}

// htmlCells is markdownCells for an HTML table.
func htmlCells(text string) (rows [][]string) {
	for _, row := range htmlRow.FindAllString(htmlTable.FindString(text), -1) {
		var cells []string
		for _, cell := range htmlCell.FindAllStringSubmatch(row, -1) {
			cells = append(cells, html.UnescapeString(htmlTag.ReplaceAllString(htmlBreak.ReplaceAllString(cell[1], "\n"), "")))
		}
		rows = append(rows, cells)
	}
	return rows
}
