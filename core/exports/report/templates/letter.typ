// A letter. It is always one page, in the largest type that fits.

#import "house.typ": *
#show: house.with(margin: 22mm)

#let letter(size) = {
  set text(size)
  set par(leading: 0.6em, spacing: 0.85em)
  set list(spacing: 0.65em)
  show heading.where(level: 1): set text(1.45 * size)
  show heading.where(level: 2): set text(1.1 * size)
  show heading: set block(above: 1.35em, below: 0.75em)

  block(width: 100%, inset: (y: 0.7em), stroke: (bottom: 1pt + ink), letterhead)
  {
    set par(spacing: 0.6em)
    words.who.map(field).join()
  }
  heading(words.title)
  words.opening.map(par).join()
  framed[
    #heading(level: 2, text(tones.at(words.tone), words.headline))
    #par(strong(words.advice))
    #words.remarks.map(given).map(par).join()
  ]
  for part in words.parts {
    heading(level: 2, part.heading)
    part.paragraphs.map(given).map(par).join()
    if part.points != () { list(..part.points) }
  }
  block(above: 1.5em, words.signer.map(field).join())
  small-print
}

#layout(room => {
  let fits(size) = measure(letter(size), width: room.width).height <= room.height
  letter((13pt, 12pt, 11pt, 10pt, 9pt, 8pt, 7pt).find(size => size == 7pt or fits(size)))
})
