// Web storage that a browser may have switched off.

function memory(storage) {
  const held = new Map();
  return {
    get(name) {
      try {
        return held.get(name) ?? window[storage].getItem(`kaoiro.${name}`);
      } catch {
        return null;
      }
    },
    set(name, value) {
      held.set(name, value);
      try {
        window[storage].setItem(`kaoiro.${name}`, value);
      } catch {
        // It then lasts until the page is closed.
      }
    },
  };
}

export const preferences = memory("localStorage");
export const session = memory("sessionStorage");
