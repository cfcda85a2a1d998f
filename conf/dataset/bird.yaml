# BiRD (Asaadi, Mohammad and Kiritchenko 2019), for evaluation only
download: bird
