// Everything is built with DOM nodes, never from markup, so text stays text.

const POLL_MS = 350;
const TOAST_MS = 2500;
const TAGS = {
  bold: "b", italic: "i", underline: "u", strikethrough: "s", code: "code", pre: "pre",
  blockquote: "blockquote", expandable_blockquote: "blockquote",
};
const byId = (id) => document.getElementById(id);
const [input, file, log] = ["message", "file", "messages"].map(byId);
let commands = [];
let toastsSeen;
let toastTimer;
let gesture = {};

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });

function toast(text) {
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_MS);
}

// Posts made here do not exist on the real X, so only local links open.
function follow(url) {
  if (/^http:\/\/127\.0\.0\.1[:/]/.test(url)) window.open(url, "_blank", "noopener");
  else toast(`In Telegram this opens ${url.slice(0, 120)}`);
}

async function post(action, values) {
  const body = new FormData();
  for (const [name, value] of Object.entries(values)) if (value !== undefined) body.append(name, value);
  const response = await fetch(`${location.pathname}/${action}`, { method: "POST", body }).catch(() => null);
  if (!response?.ok) toast("That was not sent. Is the demo still running?");
  return response?.ok;
}

function link(url, ...children) {
  const onclick = (event) => { event.preventDefault(); follow(url); };
  return element("a", { href: "#", title: url, onclick }, ...children);
}

function plain(text) {
  return text.split(/(https?:\/\/\S*[^\s.,;:!?)]|(?<!\S)\/[a-z_]+\b(?!\/))/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    if (piece.startsWith("http")) return link(piece, piece);
    return element("span", { className: "link command", onclick: () => post("send", { text: piece }) }, piece);
  });
}

// Entities come outermost first, with offsets in UTF-16 units, as JavaScript's own are.
function formatted(text, entities, from = 0, to = text.length) {
  const nodes = [];
  while (entities.length && entities[0].offset < to) {
    const { type, offset, length, url } = entities.shift();
    const inner = formatted(text, entities, offset, offset + length);
    nodes.push(...plain(text.slice(from, offset)));
    nodes.push(url ? link(url, ...inner) : element(TAGS[type] ?? "span", { className: type }, ...inner));
    from = offset + length;
    if (["blockquote", "pre"].includes(TAGS[type]) && from < to && text[from] === "\n") from += 1;
  }
  return [...nodes, ...plain(text.slice(from, to))];
}

function attachment({ url, shownAs, name }) {
  if (shownAs === "picture") return element("img", { src: url, alt: name, onload: keepAtBottom });
  if (shownAs === "video") return element("video", { src: url, controls: true });
  return element("a", { href: url, download: name }, name);
}

function inlineButton(message, { label, data, url, copy_text: copyText, style }) {
  const onclick = () => {
    if (url) follow(url);
    else if (copyText) navigator.clipboard.writeText(copyText).then(() => toast("Copied"));
    else post("press", { message: message.id, data });
  };
  return element("button", { className: style ?? "", onclick }, url ? `${label} ↗` : label);
}

// What the next send does to an earlier message: "reply", "edit", or nothing.
function setGesture(kind, message) {
  gesture = kind ? { [kind]: message.id } : {};
  const label = kind ? `${kind === "edit" ? "Editing" : "Replying to"} “${message.text.slice(0, 30)}” ✕` : "";
  Object.assign(byId("gesture"), { hidden: !kind, textContent: label });
  if (kind === "edit") input.value = message.text;
  input.focus();
}

function bubble(message) {
  const text = element("div", { className: "text" }, ...formatted(message.text, [...message.entities]));
  const onclick = () => setGesture(message.isOwn ? "edit" : "reply", message);
  const action = element("span", { className: "link", onclick }, message.isOwn ? "edit" : "reply");
  const time = element("time", {}, action, clock(message.at));
  const rows = message.rows.map((row) => element("div", { className: "row" }, ...row.map((b) => inlineButton(message, b))));
  const name = element("strong", { className: "link", hidden: !message.colleague }, message.colleague);
  const body = element("div", { className: "bubble" }, name, ...message.media.map(attachment), text, time);
  return element("div", { className: message.isOwn ? "own" : "bot" }, body, ...rows);
}

function card({ name, handle, text, isReply, media, notes, at }) {
  const byline = element("p", {}, element("b", {}, name), element("small", {}, ` ${handle} · ${clock(at)}`));
  const body = element("p", { className: "text" }, text);
  const extras = [...media.map(attachment), ...notes.map((note) => element("p", { className: "note" }, note))];
  return element("article", { className: isReply ? "reply" : "" }, byline, body, ...extras);
}

// Only what changed is rebuilt, so that selections, focus and playing videos survive.
function show(container, items, build) {
  const wanted = new Map(items.map((item) => [JSON.stringify(item), item]));
  for (const node of [...container.children]) if (!wanted.has(node.shows)) node.remove();
  [...wanted].forEach(([shows, item], index) => {
    const current = container.children[index] ?? null;
    if (current?.shows !== shows) container.insertBefore(Object.assign(build(item), { shows }), current);
  });
}

let atBottom = true;
log.onscroll = () => (atBottom = log.scrollHeight - log.scrollTop - log.clientHeight < 60);
function keepAtBottom() {
  if (atBottom) log.scrollTop = log.scrollHeight;
}

async function refresh() {
  const state = await fetch(`${location.pathname}/state`).then((response) => response.json()).catch(() => null);
  setTimeout(refresh, state ? POLL_MS : 2000);
  byId("status").textContent = state ? "Telegram, on this computer only" : "The demo has stopped";
  if (!state) return;
  document.querySelector("h1").textContent = state.group?.title ?? "contentbot";
  show(byId("people"), state.group?.links ?? [], ([label, href]) => element("a", { href }, label));
  const height = log.scrollHeight;
  show(log, state.messages, bubble);
  for (const list of document.querySelectorAll("[data-network]")) {
    show(list, state.posts.filter(({ network }) => network === list.dataset.network), card);
  }
  if (log.scrollHeight !== height) keepAtBottom();
  state.toasts.slice(toastsSeen ?? state.toasts.length).filter(Boolean).forEach(toast);
  toastsSeen = state.toasts.length;
  commands = state.commands;
}

function showComposer() {
  const matching = commands.filter(({ command }) => input.value && `/${command}`.startsWith(input.value));
  byId("commands").replaceChildren(...matching.map(({ command, description }) => {
    const onclick = () => { input.value = `/${command}`; byId("composer").requestSubmit(); };
    return element("button", { onclick }, element("b", {}, `/${command} `), description);
  }));
  Object.assign(byId("attached"), { hidden: !file.files.length, textContent: `${file.files[0]?.name} ✕` });
}

byId("composer").onsubmit = async (event) => {
  event.preventDefault();
  const values = { text: input.value, file: file.files[0], ...gesture };
  if (!values.text.trim() && !values.file) return;
  event.target.reset();
  setGesture();
  showComposer();
  atBottom = true;
  if (!(await post("send", values))) input.value ||= values.text;
};
input.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("composer").requestSubmit();
};
input.oninput = showComposer;
file.onchange = () => { showComposer(); input.focus(); };
byId("gesture").onclick = () => setGesture();
byId("attach").onclick = () => file.click();
byId("attached").onclick = () => { file.value = ""; showComposer(); };
refresh();
