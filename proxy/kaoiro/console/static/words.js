// The reader's language, and numbers and local times written in it.

import en from "./en.js";
import ja from "./ja.js";
import { preferences } from "./memory.js";

const LANGUAGES = { en, ja };
const asked = [preferences.get("language"), ...navigator.languages].map((tag) => tag?.slice(0, 2));

export let language = asked.find((tag) => tag in LANGUAGES) ?? "en";
export let say = LANGUAGES[language];

export function switchLanguage() {
  language = language === "ja" ? "en" : "ja";
  say = LANGUAGES[language];
  preferences.set("language", language);
}

/** Fill in the page's fixed words. */
export function translatePage() {
  document.documentElement.lang = language;
  const each = (name, act) => {
    for (const element of document.querySelectorAll(`[data-${name}]`)) {
      act(element, say[element.dataset[name]]);
    }
  };
  each("say", (element, words) => (element.textContent = words));
  each("label", (element, words) => element.setAttribute("aria-label", words));
  each("hint", (element, words) => (element.placeholder = words));
}

/** A name from the server's vocabulary. One that this page does not know is shown as it is. */
export const term = (table, name) => say[table][name] ?? name;

export function signed(value) {
  const digits = Math.abs(value).toFixed(2);
  return digits === "0.00" ? digits : `${value < 0 ? "−" : "+"}${digits}`;
}

export const percent = (share) => `${Math.round(share * 100)}%`;
export const count = (number) => number.toLocaleString(language);

export function clock(at, { seconds = false, dated = true } = {}) {
  const parts = { hour: "2-digit", minute: "2-digit", second: seconds ? "2-digit" : undefined };
  const moment = new Date(at * 1000);
  const day = !dated || moment.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  return moment.toLocaleString(language, { ...day, ...parts, hourCycle: "h23" });
}

export function duration(seconds) {
  if (seconds < 60) return say.seconds(Math.round(seconds));
  if (seconds < 2 * 3600 && seconds !== 3600) return say.minutes(Math.floor(seconds / 60));
  return seconds < 2 * 86400 ? say.hours(Math.floor(seconds / 3600)) : say.days(Math.floor(seconds / 86400));
}

export function ago(seconds) {
  return seconds < 60 ? say.justNow : say.ago(duration(seconds));
}

/** The `lang` attribute for someone's words, which chooses their font and a screen reader's voice. */
export const writtenIn = (text) => ({ lang: /[ぁ-ヿ一-鿿]/.test(text) ? "ja" : "en" });
