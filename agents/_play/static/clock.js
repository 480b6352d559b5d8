// The time spent on a game. It stands still while the tab is hidden.

import { byId } from "./dom.js";

export function formatTime(seconds) {
  const whole = Math.floor(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export class Clock {
  #banked = 0;
  #since = null;
  #running = false;

  constructor() {
    document.addEventListener("visibilitychange", () => this.set(this.seconds, this.#running));
    setInterval(() => this.#show(), 250);
  }

  get seconds() {
    return this.#banked + (this.#since === null ? 0 : (performance.now() - this.#since) / 1000);
  }

  set(seconds, running) {
    this.#banked = seconds;
    this.#running = running;
    this.#since = running && !document.hidden ? performance.now() : null;
    this.#show();
  }

  #show() {
    const text = formatTime(this.seconds);
    if (byId("time").textContent !== text) byId("time").textContent = text;
  }
}
