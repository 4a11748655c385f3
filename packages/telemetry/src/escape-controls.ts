/** The characters that a terminal would execute, or would use to reorder a line, instead of displaying them. */
const CONTROL_CHARACTERS = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/**
 * Escapes control characters. Every key, value and message must pass through it before it reaches a terminal or a log.
 * It uses JSON's escapes, so JSON text keeps its meaning.
 */
export function escapeControls(text: string): string {
  return text.replace(CONTROL_CHARACTERS, (char) =>
    char < " " ? JSON.stringify(char).slice(1, -1) : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
