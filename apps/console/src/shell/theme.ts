import { z } from 'zod';
import { keptStore } from '../api/store';

const Theme = z.enum(['system', 'light', 'dark']);
export type Theme = z.infer<typeof Theme>;

export const theme = keptStore<Theme>('theme', Theme, 'system');

const apply = (): void => void (document.documentElement.dataset.theme = theme.get());
theme.subscribe(apply);
apply();
