import { Chat } from "./chat.js";

const chat = new Chat();
const openAddress = () => chat.open(new URLSearchParams(location.search).get("conversation"));

for (const suggestion of document.querySelectorAll(".suggestion")) {
  suggestion.addEventListener("click", () => {
    chat.ask(suggestion.textContent.trim());
    chat.composer.focus();
  });
}
addEventListener("popstate", openAddress);
openAddress();
