// Saving as the user types. Their words stay in this browser until the server says that it has them.
"use strict";

on("DOMContentLoaded", () => {
  const rescue = document.getElementById("rescue");
  const form = document.getElementById("editor");
  const autosave = document.getElementById("autosave");
  const keyOf = (path) => `typed:${rescue.dataset.owner}:${path}:${rescue.dataset.account}`;
  let key = keyOf(rescue.dataset.path);
  const typed = () => all("[name=text], [name^=alt-], [name^=option-]", form).map(({ name, value }) => [name, value]);
  const field = (name) => form.elements[name];

  // Words from an earlier visit go to the server, which saves them or shows them beside what it has.
  const left = remembered(key);
  if (left && !rescue.dataset.isUnsaved) {
    for (const [name, value] of [...left.fields, ["base", left.base], ["stamp", left.stamp]]) {
      rescue.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
    }
    return rescue.submit();
  }
  on("click", ({ target }) => target.closest("[data-discard]") && remembered(key, null));
  if (!form) return;

  const status = document.getElementById("status");
  let timer;
  let confirmed = rescue.dataset.isUnsaved ? null : field("stamp").value;
  const keep = () => remembered(key, { fields: typed(), base: field("base").value, stamp: field("stamp").value });
  const save = () => field("stamp").value !== confirmed && htmx.trigger(autosave, "save");

  function saveIn(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(save, milliseconds);
  }

  function say(state, why = "") {
    status.textContent = state;
    status.classList.toggle("failed", state === "Not saved");
    document.getElementById("why").textContent = why;
    document.getElementById("why").hidden = !why;
  }

  form.addEventListener("input", ({ target }) => {
    if (target.type === "file" || target.name === "instruction") return;
    field("stamp").value = Math.random().toString(36).slice(2);
    keep();
    if (!status.classList.contains("failed")) say("Saving…");
    saveIn(700);
  });

  autosave.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
    if (xhr.status === 409) return say("Not saved");
    if (xhr.status !== 200) {
      if (xhr.status !== 422) saveIn(4000);
      return say("Not saved", `${whyFailed(xhr)} Your words are kept in this browser.`);
    }
    const saved = JSON.parse(xhr.getResponseHeader("Saved"));
    confirmed = saved.stamp;
    field("base").value = saved.base;
    field("revision").value = saved.revision;
    remembered(key, null);
    // A new draft now has an address of its own.
    key = keyOf(saved.path);
    history.replaceState(null, "", saved.path + location.search);
    if (field("stamp").value === confirmed) say("Saved");
    else keep();
  });

  // A part that has just been added is named in the address.
  document.querySelector("textarea:target")?.focus();
  form.addEventListener("submit", () => clearTimeout(timer));
  addEventListener("online", save);
  on("visibilitychange", () => document.hidden && save());

  form.addEventListener("change", ({ target }) => {
    if (target.type !== "file" || !target.files.length) return;
    const size = [...target.files].reduce((sum, file) => sum + file.size, 0);
    if (size <= form.dataset.mostBytes) return form.requestSubmit();
    target.value = "";
    toast(form.dataset.tooLarge);
  });

  on("click", ({ target }) => {
    if (!target.closest("[data-pane]")) return;
    document.querySelector(".panes").classList.toggle("previewing", target.dataset.pane === "preview");
    all("[data-pane]").forEach((tab) => (tab.ariaCurrent = tab === target ? "true" : null));
  });
});
