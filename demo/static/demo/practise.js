// Sends an answer without a page load, shows the next question, and asks the bar to refresh itself.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.closest("#exercise")) return;
  event.preventDefault();
  form.querySelector("button").disabled = true;
  try {
    const response = await fetch(form.action, { method: "POST", body: new FormData(form) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const id of ["exercise", "feedback"]) {
      document.getElementById(id).replaceChildren(...page.getElementById(id).childNodes);
    }
    document.querySelector("#exercise input[type=radio]").focus();
    document.dispatchEvent(new Event("mastery:refresh"));
  } catch {
    form.submit(); // the server knows a form that it has seen before
  }
});
