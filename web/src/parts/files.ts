/** Files that the person picks, as the server takes them. */
export interface Upload {
  name: string;
  /** Base64. */
  data: string;
}

const LARGEST_MB = 5;

export function upload(file: File): Promise<Upload> {
  return new Promise((resolve, reject) => {
    if (file.size > LARGEST_MB << 20) {
      throw new Error(`${file.name} is larger than ${LARGEST_MB} MB. Put it in the workspace, and name it.`);
    }
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: String(reader.result).split(",")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Is it a folder?`));
    reader.readAsDataURL(file);
  });
}

export function pick(options: { multiple?: boolean; accept?: string }): Promise<File[]> {
  return new Promise((resolve) => {
    const input = Object.assign(document.createElement("input"), { type: "file" }, options);
    input.onchange = input.oncancel = () => resolve([...(input.files ?? [])]);
    input.click();
  });
}
