import { useLayoutEffect, useState } from "preact/hooks";

/** Global state that any code can set. A component that reads it with `use` renders again when it changes. */
export class Observable<T> {
  value: T;
  readonly #subscribers = new Set<(value: T) => void>();

  constructor(value: T) {
    this.value = value;
  }

  set(value: T): void {
    this.value = value;
    for (const notify of this.#subscribers) notify(value);
  }

  use(): T {
    const [, rerender] = useState(this.value);
    useLayoutEffect(() => {
      this.#subscribers.add(rerender);
      return () => void this.#subscribers.delete(rerender);
    }, []);
    return this.value;
  }
}
