// Making elements. Text only ever enters the page as text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(text, onclick) {
  return html("button", { type: "button", onclick }, text);
}

export function legendKey(text, colour) {
  return html("span", { class: "key", style: `--colour:${colour}` }, text);
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(share) {
  return `${Math.min(Math.round(100 * share), 99)}%`;
}

// A place that is filled when it first comes near the window.
export function whenSeen(make) {
  const place = html("div", { style: "min-height:12em" });
  const watcher = new IntersectionObserver(async (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    place.append(await make());
    place.style.minHeight = "";
  }, { rootMargin: "600px" });
  watcher.observe(place);
  return place;
}

// A list that shows `step` items at first, and says how many it holds.
export function growing(holder, items, make, step, noun) {
  const foot = html("div", { class: "row quiet" });
  let shown = 0;
  function grow(count) {
    for (const item of items.slice(shown, shown + count)) holder.append(make(item));
    shown = Math.min(shown + count, items.length);
    const whole = counted(items.length, noun);
    foot.replaceChildren();
    fill(foot, {}, [
      html(
        "span",
        { role: "status" },
        shown < items.length ? `The first ${shown} of ${whole}` : whole,
      ),
      items.length > shown + 200 && button("Show 200 more", () => growAndFocus(200)),
      items.length > shown && button("Show all", () => growAndFocus(items.length)),
    ]);
  }
  function growAndFocus(count) {
    const first = shown;
    grow(count);
    holder.children[first].querySelector("a, button")?.focus();
  }
  holder.replaceChildren();
  grow(step);
  return foot;
}
