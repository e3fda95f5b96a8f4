// Sends an answer without a page load, shows the next question, and asks the bar to refresh itself.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.closest("#exercise")) return;
  event.preventDefault();
  const button = form.querySelector("button");
  button.disabled = true;
  try {
    const response = await fetch(form.action, { method: "POST", body: new FormData(form) });
    if (response.status >= 500) throw new Error(response.statusText);
    show(new DOMParser().parseFromString(await response.text(), "text/html"), response);
  } catch {
    // The choice stays. Sending it again is safe, because the server knows a form that it has seen.
    document.getElementById("feedback").replaceChildren(document.getElementById("unsent").content.cloneNode(true));
    button.disabled = false;
    button.focus();
  }
});

function show(page, response) {
  if (page.getElementById("exercise")) {
    for (const id of ["exercise", "feedback"]) {
      document.getElementById(id).replaceChildren(...page.getElementById(id).childNodes);
    }
    document.querySelector("#exercise input[type=radio]")?.focus();
    document.dispatchEvent(new Event("mastery:refresh"));
  } else {
    // Signed out or locked meanwhile. Loading that page anew would lose the message that says so.
    history.replaceState(null, "", response.url);
    document.title = page.title;
    document.body.replaceWith(page.body);
    document.querySelector("main :is(a, button)")?.focus();
  }
}
