package main

import (
	"bytes"
	"fmt"
	"html/template"
	"os"
)

// A section is one scenario's rollouts in the chart.
type section struct {
	title    string
	rollouts []*rollout
}

const (
	rowHeight = 22
	// A ratio of 1 is unit pixels long, and a bar is cut at longestBar.
	unit       = 100
	longestBar = 200
)

var chartTemplate = template.Must(template.New("chart").Parse(
	`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 860 {{.Height}}" font-family="sans-serif" font-size="13" role="img">
<title>Time over the floor and footprint over the budget, for each rollout</title>
<rect width="860" height="{{.Height}}" fill="#fff"/>
<g font-weight="bold"><text x="260" y="22">Time over the floor</text><text x="560" y="22">Largest footprint over the budget</text></g>
{{- range .Rows}}
<g transform="translate(0 {{.Y}})">
{{- if not .Bars}}<text x="12" y="14" fill="#555">{{.Label}}</text>
{{- else}}<text x="250" y="14" text-anchor="end">{{.Label}}</text>{{$fill := .Fill}}
{{- range .Bars}}<g transform="translate({{.X}})"><rect y="2" width="{{.Width}}" height="16" fill="{{$fill}}"/>
{{- if .Cut}}<path d="M178 0l-8 20" stroke="#fff" stroke-width="4"/>{{end -}}
<path d="M{{$.Unit}} 0v22" stroke="#111" stroke-dasharray="3 2"/><text x="{{.TextX}}" dx="6" y="14">{{.Text}}</text></g>{{end}}
{{- end}}</g>
{{- end}}
<text x="12" y="{{.Height}}" dy="-12" fill="#555">Blue: with Changeover. Grey: without it. The dashed line is 1×; a time below it is bought by breaking the budget.</text>
</svg>
`))

type chartRow struct {
	Y           int
	Label, Fill string
	Bars        []bar
}

type bar struct {
	X, Width, TextX int
	Cut             bool
	Text            string
}

func newBar(x int, ratio float64, text string) bar {
	width := int(ratio * unit)
	return bar{X: x, Width: min(width, longestBar), TextX: min(max(width, unit), longestBar), Cut: width > longestBar, Text: text}
}

func writeChart(file string, sections []section) error {
	var rows []chartRow
	y := rowHeight
	for _, s := range sections {
		y += rowHeight / 2
		rows = append(rows, chartRow{Y: y, Label: s.title})
		y += rowHeight
		for _, r := range s.rollouts {
			allowed := r.Replicas + r.maxSurge
			row := chartRow{Y: y, Label: r.label, Fill: "#a8adb5", Bars: []bar{
				newBar(260, r.took.Seconds()/r.floor().Seconds(), ratio(r.took, r.floor())),
				newBar(560, float64(r.seen.LargestFootprint)/float64(allowed), fmt.Sprintf("%d of %d", r.seen.LargestFootprint, allowed)),
			}}
			if r.Governed() {
				row.Fill = "#3b7ddd"
			}
			rows, y = append(rows, row), y+rowHeight
		}
	}
	var svg bytes.Buffer
	if err := chartTemplate.Execute(&svg, map[string]any{"Rows": rows, "Height": y + 2*rowHeight, "Unit": unit}); err != nil {
		return err
	}
	return os.WriteFile(file, svg.Bytes(), 0o644)
}
