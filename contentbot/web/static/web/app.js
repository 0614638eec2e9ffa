// What every page gains from JavaScript. Each works without it.
"use strict";

const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const on = (name, listener) => document.addEventListener(name, listener);
root.classList.add("js");

// Storage can be full or forbidden, above all inside Telegram.
function remembered(key, value, area = "localStorage") {
  try {
    if (value === undefined) return JSON.parse(window[area].getItem(key));
    if (value === null) window[area].removeItem(key);
    else window[area].setItem(key, JSON.stringify(value));
  } catch {}
  return null;
}

function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(box.timer);
  box.timer = setTimeout(() => (box.textContent = ""), 8000);
}

function whyFailed(xhr) {
  if (!xhr.status) return "There is no connection.";
  return xhr.getResponseHeader("Content-Type")?.startsWith("text/plain") ? xhr.responseText : "Something went wrong.";
}

on("htmx:afterRequest", ({ detail }) => {
  if (!detail.successful && detail.elt.id !== "autosave") toast(whyFailed(detail.xhr));
});

// A second tap on a slow connection would be answered with "that has changed since".
on("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (event.timeStamp - form.sentAt < 1500) event.preventDefault();
  else form.sentAt = event.timeStamp;
});

// Telegram

function tellTelegram(eventType, eventData = {}) {
  if (window.TelegramWebviewProxy) TelegramWebviewProxy.postEvent(eventType, JSON.stringify(eventData));
  else if (parent !== window) parent.postMessage(JSON.stringify({ eventType, eventData }), "https://web.telegram.org");
}

function launch(form) {
  const given = new URLSearchParams(location.hash.slice(1));
  const background = /"bg_color": *"#(..)(..)(..)"/.exec(given.get("tgWebAppThemeParams"));
  if (background) remembered("theme", parseInt(background[2], 16) < 128 ? "dark" : "light", "sessionStorage");
  tellTelegram("web_app_ready");
  tellTelegram("web_app_expand");
  // A swipe down through a long text would close the app.
  tellTelegram("web_app_setup_swipe_behavior", { allow_vertical_swipe: false });
  history.replaceState(null, "", location.pathname);
  form.elements.init_data.value = given.get("tgWebAppData") ?? "";
  if (form.elements.init_data.value && document.cookie.includes("csrftoken=")) form.submit();
  else form.hidden = false;
}

const theme = remembered("theme", undefined, "sessionStorage");
if (theme) root.dataset.theme = theme;

on("DOMContentLoaded", () => all("#launch").forEach(launch));

// Keys. An element says which is its own in `data-key`, and those in the current row come first.

let isGoing = false;
on("keydown", (event) => {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (isTyping || event.ctrlKey || event.altKey || event.metaKey || event.key === "Shift") return;
  const key = (isGoing ? "g " : "") + event.key;
  isGoing = key === "g";
  const row = event.target.closest(".row[tabindex]");
  if (key === "j" || key === "k") {
    const rows = all(".row[tabindex]").filter((each) => !each.closest("details:not([open])"));
    const next = row ? rows[rows.indexOf(row) + (key === "j" ? 1 : -1)] : rows[0];
    return next?.focus();
  }
  const keyed = all("[data-key]").filter((each) => each.dataset.key === key);
  const target = keyed.find((each) => [row, null].includes(each.closest(".row[tabindex]")));
  if (!target) return;
  event.preventDefault();
  if (target.type === "search") target.focus();
  else target.click();
});

// Sources: a bar of verbs that counts what is ticked.

on("change", ({ target }) => {
  const every = target.form?.elements.every;
  if (!every || target.type !== "checkbox") return;
  const boxes = all("[name=source]", target.form);
  if (target === every) boxes.forEach((box) => (box.checked = every.checked));
  else every.checked = false;
  const count = every.checked ? every.dataset.count : boxes.filter((box) => box.checked).length;
  all("[data-ticked]").forEach((label) => (label.textContent = count));
});

// The calendar: dropping a post opens the same question as its Move button, with the answer filled in.

let dragged = null;
const landing = (event) => dragged && event.target.closest?.("[data-drop]");
on("dragstart", ({ target }) => (dragged = target.closest?.("[data-move]")));
on("dragend", () => (dragged = null));
on("dragleave", (event) => landing(event)?.classList.remove("dropping"));
on("dragover", (event) => {
  if (!landing(event)) return;
  event.preventDefault();
  landing(event).classList.add("dropping");
});
on("drop", (event) => {
  const place = landing(event);
  if (!place) return;
  event.preventDefault();
  place.classList.remove("dropping");
  if (place !== dragged) location.assign(`${dragged.dataset.move}?${place.dataset.drop}`);
});

// The editor keeps typed words in this browser. Any page can say that the server has them, or that the user has left.

on("DOMContentLoaded", () => {
  const { saved, hasLeft } = document.body.dataset;
  try {
    for (const key of Object.keys(localStorage).filter((each) => each.startsWith("typed:"))) {
      if (hasLeft || remembered(key).stamp === saved) remembered(key, null);
    }
  } catch {}
});
