// What every document shares: the page, the letterhead and the setting of users' text.

#let words = json("words.json")
#let ink = rgb("#1a1a1a")
#let grey = rgb("#555555")
#let rule = rgb("#cccccc")
// Each colour has its word too, for a black and white printer.
#let tones = (urgent: rgb("#b00020"), refer: rgb("#a85400"), clear: rgb("#1b6b3a"), plain: ink)

#let right-to-left = regex("^\P{L}*[\p{L}&&[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Thaana}\p{Nko}]]")
// The scripts left out have no spaces, and break by their own rules.
#let unbreakable = regex("[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{28,}")

// Text runs in the direction of its first letter, and a word that is too long for its line is broken.
#let given(string) = {
  show unbreakable: word => word.text.clusters().chunks(4).map(part => box(part.join())).join()
  text(dir: if right-to-left in string { rtl } else { ltr }, string)
}

#let paragraph(string) = block(width: 100%, {
  set text(dir: if right-to-left in string { rtl } else { ltr })
  par(given(string))
})

#let field((label, value)) = par[#strong(label + ":") #given(value)]

#let framed(body) = block(width: 100%, inset: 0.75em, radius: 2pt, stroke: 1.2pt + tones.at(words.tone), body)

#let letterhead = {
  let head = words.letterhead
  let details = {
    set par(spacing: 0.55em)
    par(text(1.15em, strong(given(head.name))))
    for line in head.lines { par(text(0.9em, given(line))) }
  }
  if not head.logo { details } else {
    let logo = image.with("logo.svg", alt: words.logo)
    let fitted = context if measure(logo(height: 16mm)).width > 45mm { logo(width: 45mm) } else { logo(height: 16mm) }
    grid(columns: (1fr, auto), gutter: 6mm, details, fitted)
  }
}

#let small-print = {
  let notes = words.small_print + if words.has_spelling { (words.spelling,) } else { () }
  if notes != () { par(text(0.82em, grey, notes.join(" "))) }
}

#let house(margin: 14mm, body) = {
  set document(title: words.title, author: words.letterhead.name, date: datetime(..words.dated))
  set text(font: ("Noto Sans", "WenQuanYi Micro Hei"), fill: ink, lang: words.language)
  set page(
    paper: words.paper,
    margin: (x: margin, top: 14mm, bottom: 16mm),
    header: context if here().page() > 1 { text(7pt, grey, words.running_head) },
    footer: context {
      set text(7pt, grey)
      let pages = words.page_number.replace("{page}", str(here().page()))
      words.footer + h(1fr) + pages.replace("{pages}", str(counter(page).final().first()))
    },
  )
  body
}
