export const TEMPLATE_NAMES = ['minimal', 'teammate', 'incident-investigator', 'ci-medic', 'scheduled-report'] as const;
export type TemplateName = (typeof TEMPLATE_NAMES)[number];
