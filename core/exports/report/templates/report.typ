// The doctor's report. What does not fit runs on to further pages.

#import "house.typ": *
#show: house
#set text(9pt)
#set par(leading: 0.55em, spacing: 0.7em)
#set list(spacing: 0.55em)
#show heading.where(level: 1): set text(15pt)
#show heading.where(level: 2): set text(10.5pt)
#show heading: set block(above: 1.2em, below: 0.65em)

#let cell(lines) = for line in lines { par(if line.strong { strong(line.text) } else { line.text }) }

#let by-eye(rows) = block(breakable: false, table(
  columns: (1fr, 2fr, 2fr),
  inset: (x: 4pt, y: 3.5pt),
  stroke: (_, _) => (bottom: 0.3pt + rule),
  fill: (_, row) => if row == 0 { rgb("#f0f0f0") },
  table.header(words.finding, ..words.eyes.map(strong)),
  ..rows.map(row => (row.label, ..row.cells.map(cell))).flatten(),
))

#letterhead
#block(above: 1.3em, width: 100%, inset: (bottom: 5pt), stroke: (bottom: 1pt + ink), grid(
  columns: (1fr, auto),
  align: bottom,
  heading(words.title), text(11pt, strong(words.status)),
))
#grid(columns: (1fr, 1fr), gutter: 6mm, words.who.map(field).join(), words.when.map(field).join())

#framed[
  #heading(level: 2, text(14pt, tones.at(words.tone), words.headline))
  #par(text(10pt, strong(words.advice)))
  #words.warnings.map(field).join()
  #words.remarks.map(par).join()
  #words.signer.map(field).join()
]

#for part in words.parts {
  heading(level: 2, part.heading)
  if part.points != () { list(..part.points) }
  if part.rows != () { by-eye(part.rows) }
  part.paragraphs.map(paragraph).join()
}

// The photographs shrink before the report takes another page.
#let photographs(height) = block(breakable: false, above: 1.2em, grid(
  columns: (1fr, 1fr),
  gutter: 6mm,
  align: center,
  ..words.pictures.map(picture => {
    par(picture.caption)
    if picture.file != none { image(picture.file, alt: picture.caption, width: 100%, height: height, fit: "contain") }
  }),
))
#block(height: 1pt, spacing: 0pt)[#metadata(none) <end-of-findings>]
#context {
  // The margin, the captions and the small print need the rest.
  let room = page.height - locate(<end-of-findings>).position().y - 44mm
  photographs(if room < 28mm { 75mm } else { calc.min(room, 75mm) })
}
#small-print
